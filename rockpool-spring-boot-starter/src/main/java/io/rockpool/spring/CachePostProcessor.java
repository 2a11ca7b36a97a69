package io.rockpool.spring;

import io.rockpool.tenant.TenantListener;
import io.rockpool.tenant.Tenants;
import java.lang.reflect.Modifier;
import java.util.Set;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;

/**
 * Makes every {@link CacheManager} hand out tenant-scoped caches. Doing it there, and not in a key
 * generator, covers explicit keys and direct use of a cache as well.
 */
record CachePostProcessor(
    ObjectProvider<Tenants> tenants, ObjectProvider<RockpoolProperties> properties)
    implements BeanPostProcessor {

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (!(bean instanceof CacheManager manager)) {
      return bean;
    }
    Tenants scopes = tenants.getObject();
    Set<String> shared = Set.copyOf(properties.getObject().tenants().sharedCaches());
    scopes.addListener(new Cleaner(manager, shared));

    MethodInterceptor scoping =
        call -> {
          Object result = call.proceed();
          // A composite manager passes on caches that are scoped already.
          return result instanceof Cache cache
                  && !(cache instanceof TenantCache)
                  && !shared.contains(cache.getName())
              ? new TenantCache(cache, scopes)
              : result;
        };
    NameMatchMethodPointcutAdvisor advisor = new NameMatchMethodPointcutAdvisor(scoping);
    advisor.setMappedName("getCache");
    ProxyFactory proxy = new ProxyFactory(manager);
    proxy.setProxyTargetClass(!Modifier.isFinal(manager.getClass().getModifiers()));
    proxy.addAdvisor(advisor);
    return proxy.getProxy(manager.getClass().getClassLoader());
  }

  private record Cleaner(CacheManager manager, Set<String> shared) implements TenantListener {
    @Override
    public boolean usesKeys() {
      return true;
    }

    @Override
    public void offboarded(String tenant) {
      for (String name : manager.getCacheNames()) {
        Cache cache = manager.getCache(name);
        if (cache != null && !(cache instanceof TenantCache) && !shared.contains(name)) {
          TenantCache.invalidate(cache, tenant);
        }
      }
    }
  }
}
