package io.rockpool.spring;

import io.rockpool.tenant.TenantListener;
import io.rockpool.tenant.Tenants;
import java.lang.reflect.Modifier;
import java.util.Collection;
import java.util.List;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.util.function.SingletonSupplier;

/**
 * Makes every source of caches hand out tenant-scoped ones. Doing it there, and not in a key
 * generator, covers explicit keys and direct use of a cache as well.
 */
final class CachePostProcessor implements BeanPostProcessor, SmartInitializingSingleton {
  private final BeanFactory beans;
  private final Supplier<Tenants> tenants;
  private final Supplier<List<String>> shared;

  CachePostProcessor(BeanFactory beans) {
    this.beans = beans;
    this.tenants = SingletonSupplier.of(() -> beans.getBean(Tenants.class));
    this.shared =
        SingletonSupplier.of(
            () -> beans.getBean(RockpoolProperties.class).tenants().sharedCaches());
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (!(bean instanceof CacheManager || bean instanceof CacheResolver)) {
      return bean;
    }
    tenants.get().addListener(new Cleaner(bean instanceof CacheManager manager ? manager : null));
    if (TenantCache.HAS_CAFFEINE_CACHE) {
      CaffeineLoaders.adapt(bean, tenants);
    }
    MethodInterceptor scoping =
        call -> {
          Object result = call.proceed();
          if (result instanceof Collection<?> caches) {
            return scopeAll(caches);
          }
          return result instanceof Cache cache ? scope(cache) : result;
        };
    NameMatchMethodPointcutAdvisor advisor = new NameMatchMethodPointcutAdvisor(scoping);
    advisor.setMappedNames("getCache", "resolveCaches");
    ProxyFactory proxy = new ProxyFactory(bean);
    proxy.setProxyTargetClass(!Modifier.isFinal(bean.getClass().getModifiers()));
    proxy.addAdvisor(advisor);
    return proxy.getProxy(bean.getClass().getClassLoader());
  }

  /** A {@code CachingConfigurer} can give the annotations a manager or resolver that is no bean. */
  @Override
  public void afterSingletonsInstantiated() {
    for (CacheAspectSupport aspect : beans.getBeanProvider(CacheAspectSupport.class)) {
      CacheResolver resolver = aspect.getCacheResolver();
      if (resolver != null) {
        tenants.get().addListener(new Cleaner(null));
        aspect.setCacheResolver(call -> scopeAll(resolver.resolveCaches(call)));
      }
    }
  }

  private List<Cache> scopeAll(Collection<?> caches) {
    return caches.stream().map(cache -> scope((Cache) cache)).toList();
  }

  private Cache scope(Cache cache) {
    return cache instanceof TenantCache || shared.get().contains(cache.getName())
        ? cache
        : new TenantCache(cache, tenants.get());
  }

  private final class Cleaner implements TenantListener {
    private final @Nullable CacheManager manager;

    Cleaner(@Nullable CacheManager manager) {
      this.manager = manager;
    }

    @Override
    public boolean usesKeys() {
      return true;
    }

    @Override
    public void offboarded(String tenant) {
      if (manager == null) {
        return;
      }
      for (String name : manager.getCacheNames()) {
        Cache cache = manager.getCache(name);
        if (cache != null && !(cache instanceof TenantCache) && !shared.get().contains(name)) {
          TenantCache.invalidate(cache, tenant);
        }
      }
    }
  }
}
