package io.rockpool.spring;

import com.github.benmanes.caffeine.cache.AsyncCacheLoader;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.rockpool.tenant.Tenants;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.cache.Cache;
import org.springframework.cache.caffeine.CaffeineCacheManager;
import org.springframework.cache.support.NullValue;
import org.springframework.cache.support.SimpleValueWrapper;

/** Keeps the keys that {@link TenantCache} makes away from the application's Caffeine loaders. */
final class CaffeineLoaders {
  /** The loader of each loading cache seen so far. A loader may refer to its cache, so is weak. */
  private static final LoadingCache<LoadingCache<?, ?>, AsyncCacheLoader<Object, Object>> LOADERS =
      Caffeine.newBuilder()
          .weakKeys()
          .weakValues()
          .executor(Runnable::run)
          .build(CaffeineLoaders::loaderOf);

  private CaffeineLoaders() {}

  /** Makes the caches that {@code bean} builds, if it is a Caffeine manager, load per tenant. */
  @SuppressWarnings("unchecked")
  static void adapt(Object bean, Supplier<Tenants> tenants) {
    if (bean instanceof CaffeineCacheManager manager
        && new DirectFieldAccessor(manager).getPropertyValue("cacheLoader")
            instanceof AsyncCacheLoader<?, ?> loader) {
      manager.setCacheLoader(
          new TenantCacheLoader((AsyncCacheLoader<Object, Object>) loader, tenants));
    }
  }

  /**
   * Looks {@code key} up in a cache that may load what it lacks. A custom cache is built around a
   * loader that {@link #adapt} cannot reach, so that one is called from here.
   */
  @SuppressWarnings("unchecked")
  static Cache.@Nullable ValueWrapper get(Cache cache, Object key, Tenants tenants) {
    AsyncCacheLoader<Object, Object> loader = unadaptedLoader(cache);
    if (loader == null) {
      return cache.get(key);
    }
    TenantCacheLoader adapted = new TenantCacheLoader(loader, () -> tenants);
    Object value =
        ((LoadingCache<Object, Object>) cache.getNativeCache()).get(key, adapted::loadUnchecked);
    return value == null ? null : new SimpleValueWrapper(value instanceof NullValue ? null : value);
  }

  /** Refuses a cache that would hand a scoped key to its loader later, in the background. */
  static void checkRefresh(Cache cache) {
    if (cache.getNativeCache() instanceof LoadingCache<?, ?> loading
        && loading.policy().refreshAfterWrite().isPresent()
        && unadaptedLoader(cache) != null) {
      throw new IllegalStateException(
          ("Cache '%s' refreshes through a loader that cannot be told the tenant. Give the loader"
                  + " to CaffeineCacheManager.setCacheLoader, or name the cache in"
                  + " rockpool.tenants.shared-caches")
              .formatted(cache.getName()));
    }
  }

  private static @Nullable AsyncCacheLoader<Object, Object> unadaptedLoader(Cache cache) {
    if (!(cache.getNativeCache() instanceof LoadingCache<?, ?> loading)) {
      return null;
    }
    AsyncCacheLoader<Object, Object> loader = LOADERS.get(loading);
    return loader instanceof TenantCacheLoader ? null : loader;
  }

  /** Caffeine has no getter for a cache's loader, but includes it in the cache's serial form. */
  @SuppressWarnings("unchecked")
  private static AsyncCacheLoader<Object, Object> loaderOf(LoadingCache<?, ?> cache)
      throws IOException {
    List<AsyncCacheLoader<?, ?>> found = new ArrayList<>();
    try (ObjectOutputStream out =
        new ObjectOutputStream(OutputStream.nullOutputStream()) {
          {
            enableReplaceObject(true);
          }

          @Override
          protected @Nullable Object replaceObject(Object part) {
            if (part instanceof AsyncCacheLoader<?, ?> loader) {
              found.add(loader);
            }
            boolean isCaffeines = part.getClass().getPackage() == Caffeine.class.getPackage();
            return isCaffeines && part instanceof Serializable ? part : null;
          }
        }) {
      out.writeObject(cache);
    }
    return (AsyncCacheLoader<Object, Object>) found.get(0);
  }
}
