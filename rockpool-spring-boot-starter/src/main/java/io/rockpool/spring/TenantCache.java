package io.rockpool.spring;

import com.github.benmanes.caffeine.cache.LoadingCache;
import io.rockpool.tenant.TenantKey;
import io.rockpool.tenant.Tenants;
import java.io.Serializable;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.caffeine.CaffeineCache;
import org.springframework.cache.concurrent.ConcurrentMapCache;
import org.springframework.util.ClassUtils;

/**
 * One tenant's view of a cache. Obtained inside a scope, as the annotations do on each call, it
 * stays with that tenant: the result of a future is stored from another thread. Obtained outside,
 * as a constructor does, it follows the current tenant. With no tenant, keys are left as they are.
 */
final class TenantCache implements Cache {
  static final boolean HAS_CAFFEINE_CACHE =
      ClassUtils.isPresent(
          "org.springframework.cache.caffeine.CaffeineCache", TenantCache.class.getClassLoader());

  record Key(TenantKey tenant, Object key) implements Serializable {
    @Override
    public String toString() {
      return tenant + "/" + key;
    }
  }

  private final Cache target;
  private final Tenants tenants;
  private final @Nullable TenantKey owner;

  TenantCache(Cache target, Tenants tenants) {
    this.target = target;
    this.tenants = tenants;
    this.owner = tenants.key();
  }

  Cache target() {
    return target;
  }

  private @Nullable TenantKey tenant() {
    TenantKey current = tenants.key();
    if (current == null) {
      return owner;
    }
    if (owner != null && !owner.id().equals(current.id())) {
      throw new IllegalStateException(
          "Cache '%s' was obtained for another tenant; get it from the CacheManager on each use"
              .formatted(getName()));
    }
    return current;
  }

  private Object scoped(Object key) {
    TenantKey tenant = tenant();
    if (tenant == null) {
      return key;
    }
    if (HAS_CAFFEINE_CACHE) {
      CaffeineLoaders.checkRefresh(target);
    }
    return new Key(tenant, key);
  }

  /** Removes the tenant's entries; from a cache that cannot list its keys, everybody's. */
  static boolean invalidate(Cache cache, String tenant) {
    Map<?, ?> entries = entriesOf(cache);
    return entries == null
        ? cache.invalidate()
        : entries.keySet().removeIf(key -> key instanceof Key k && k.tenant().id().equals(tenant));
  }

  private static @Nullable Map<?, ?> entriesOf(Cache cache) {
    if (cache instanceof ConcurrentMapCache simple) {
      return simple.getNativeCache();
    }
    return HAS_CAFFEINE_CACHE && cache instanceof CaffeineCache caffeine
        ? caffeine.getNativeCache().asMap()
        : null;
  }

  @Override
  public void clear() {
    if (entriesOf(target) == null) {
      target.clear(); // which a transaction-aware cache defers, unlike invalidate()
    } else {
      invalidate();
    }
  }

  @Override
  public boolean invalidate() {
    TenantKey tenant = tenant();
    return tenant == null ? target.invalidate() : invalidate(target, tenant.id());
  }

  @Override
  public String getName() {
    return target.getName();
  }

  @Override
  public Object getNativeCache() {
    return target.getNativeCache();
  }

  @Override
  public @Nullable ValueWrapper get(Object key) {
    Object scoped = scoped(key);
    return HAS_CAFFEINE_CACHE && scoped instanceof Key
        ? CaffeineLoaders.get(target, scoped, tenants)
        : target.get(scoped);
  }

  @Override
  public <T> @Nullable T get(Object key, @Nullable Class<T> type) {
    // A loading cache must be filled by the method above, and then has the entry.
    boolean loads = target.getNativeCache() instanceof LoadingCache;
    return loads && get(key) == null ? null : target.get(scoped(key), type);
  }

  @Override
  public <T> @Nullable T get(Object key, Callable<T> loader) {
    return target.get(scoped(key), loader);
  }

  @Override
  public @Nullable CompletableFuture<?> retrieve(Object key) {
    return target.retrieve(scoped(key));
  }

  @Override
  public <T> CompletableFuture<T> retrieve(Object key, Supplier<CompletableFuture<T>> loader) {
    Tenants.Snapshot caller = tenants.snapshot(); // some caches load on a thread of their own
    return target.retrieve(scoped(key), () -> caller.call(loader::get));
  }

  @Override
  public void put(Object key, @Nullable Object value) {
    target.put(scoped(key), value);
  }

  @Override
  public @Nullable ValueWrapper putIfAbsent(Object key, @Nullable Object value) {
    return target.putIfAbsent(scoped(key), value);
  }

  @Override
  public void evict(Object key) {
    target.evict(scoped(key));
  }

  @Override
  public boolean evictIfPresent(Object key) {
    return target.evictIfPresent(scoped(key));
  }
}
