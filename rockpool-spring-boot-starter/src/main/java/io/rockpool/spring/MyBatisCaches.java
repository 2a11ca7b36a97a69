package io.rockpool.spring;

import io.rockpool.tenant.TenantListener;
import io.rockpool.tenant.Tenants;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Objects;
import org.apache.ibatis.cache.Cache;
import org.apache.ibatis.cache.CacheKey;
import org.apache.ibatis.executor.CachingExecutor;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Invocation;
import org.apache.ibatis.plugin.Plugin;
import org.apache.ibatis.reflection.MetaObject;
import org.apache.ibatis.reflection.SystemMetaObject;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/**
 * Puts the tenant's key into MyBatis's cache keys.
 *
 * <p>An ordinary plugin would not do: it wraps the caching executor from outside, and nested
 * selects call that executor directly. So this goes beneath it, where every key is made.
 */
record MyBatisCaches(Tenants tenants, Configuration mybatis)
    implements Interceptor, TenantListener {

  /** A key that remembers whose it is. */
  private static final class Key extends CacheKey {
    private static final long serialVersionUID = 1L;

    final @Nullable String tenant;

    Key(CacheKey statement, @Nullable String tenant, @Nullable Object place) {
      super(new Object[] {statement, place});
      this.tenant = tenant;
    }
  }

  @Override
  public Object plugin(Object target) {
    if (target instanceof Executor && mybatis.isCacheEnabled()) {
      MetaObject caching = SystemMetaObject.forObject(beneathPlugins(target));
      Object executor = caching.getValue("delegate");
      caching.setValue(
          "delegate",
          Proxy.newProxyInstance(
              Executor.class.getClassLoader(),
              new Class<?>[] {Executor.class},
              (proxy, method, arguments) -> call(executor, method, arguments)));
    }
    return target;
  }

  private static CachingExecutor beneathPlugins(Object executor) {
    if (executor instanceof CachingExecutor caching) {
      return caching;
    }
    if (Proxy.isProxyClass(executor.getClass())
        && Proxy.getInvocationHandler(executor) instanceof Plugin plugin) {
      return beneathPlugins(SystemMetaObject.forObject(plugin).getValue("target"));
    }
    throw new IllegalStateException(
        ("Rockpool cannot keep tenants apart in MyBatis's cache beneath %s; set"
                + " mybatis.configuration.cache-enabled=false")
            .formatted(executor.getClass().getName()));
  }

  private @Nullable Object call(Object executor, Method method, Object[] arguments)
      throws Throwable {
    // A lazily loaded property has its key from long before, and its connection from now.
    if (method.getName().equals("query")
        && arguments.length > 4
        && arguments[4] instanceof Key key
        && ((MappedStatement) arguments[0]).getCache() != null
        && !Objects.equals(key.tenant, tenants.current().orElse(null))) {
      throw new IllegalStateException(
          "A lazy property was loaded outside the scope of the tenant that its object came from");
    }
    Object result;
    try {
      result = method.invoke(executor, arguments);
    } catch (InvocationTargetException e) {
      throw e.getTargetException();
    }
    if (result instanceof CacheKey key) {
      String tenant = tenants.current().orElse(null);
      boolean shared = ((MappedStatement) arguments[0]).getCache() != null;
      return new Key(key, tenant, shared ? tenants.key() : tenant);
    }
    return result;
  }

  @Override
  public Object intercept(Invocation invocation) throws Throwable {
    return invocation.proceed(); // It is never called, since plugin() wraps nothing.
  }

  @Override
  public boolean usesKeys() {
    return mybatis.isCacheEnabled();
  }

  // MyBatis cannot evict by tenant. Its collection also holds markers for ambiguous short names.
  @Override
  public void offboarded(String tenant) {
    for (Object each : List.<Object>copyOf(mybatis.getCaches())) {
      if (each instanceof Cache cache) {
        cache.clear();
      }
    }
  }
}
