package io.rockpool.spring;

import com.github.benmanes.caffeine.cache.AsyncCacheLoader;
import com.github.benmanes.caffeine.cache.CacheLoader;
import io.rockpool.tenant.Tenants;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Calls the application's Caffeine loader with the application's key, and as the entry's tenant,
 * also when Caffeine loads or refreshes on a thread of its own.
 */
record TenantCacheLoader(AsyncCacheLoader<Object, Object> loader, Supplier<Tenants> tenants)
    implements CacheLoader<Object, Object> {

  @Override
  @SuppressWarnings("NullAway") // Caffeine takes null for "no value", whatever the type argument
  public @Nullable Object load(Object key) throws Exception {
    return asOwner(
        key,
        Runnable::run,
        (own, executor) ->
            loader instanceof CacheLoader<Object, Object> direct
                ? direct.load(own)
                : loader.asyncLoad(own, executor).join());
  }

  @Override
  public CompletableFuture<?> asyncLoad(Object key, Executor executor) throws Exception {
    return asOwner(key, executor, loader::asyncLoad);
  }

  @Override
  public CompletableFuture<?> asyncReload(Object key, Object old, Executor executor)
      throws Exception {
    return asOwner(key, executor, (own, bound) -> loader.asyncReload(own, old, bound));
  }

  /** As {@link #load}, with a checked exception wrapped as Caffeine wraps it. */
  @Nullable Object loadUnchecked(Object key) {
    try {
      return load(key);
    } catch (RuntimeException e) {
      throw e;
    } catch (Exception e) {
      if (e instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      throw new CompletionException(e);
    }
  }

  private interface Load<T extends @Nullable Object> {
    T load(Object key, Executor executor) throws Exception;
  }

  private <T extends @Nullable Object> T asOwner(Object key, Executor executor, Load<T> load)
      throws Exception {
    if (!(key instanceof TenantCache.Key scoped)) {
      return load.load(key, executor);
    }
    Tenants all = tenants.get();
    String owner = scoped.tenant().id();
    return all.call(
        owner,
        () -> load.load(scoped.key(), task -> executor.execute(() -> all.run(owner, task::run))));
  }
}
