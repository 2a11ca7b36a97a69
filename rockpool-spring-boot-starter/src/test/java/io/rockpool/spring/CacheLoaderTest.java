package io.rockpool.spring;

import static io.rockpool.spring.TenantAutoConfigurationTest.A;
import static io.rockpool.spring.TenantAutoConfigurationTest.B;
import static io.rockpool.spring.TenantAutoConfigurationTest.runner;
import static io.rockpool.spring.TenantAutoConfigurationTest.user;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.github.benmanes.caffeine.cache.CacheLoader;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.rockpool.tenant.Tenants;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.caffeine.CaffeineCacheManager;

class CacheLoaderTest {
  private final AtomicLong nanos = new AtomicLong();
  private final AtomicInteger loads = new AtomicInteger();

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void managersLoaderGetsTheUsersKeyAsTheTenantAlsoInARefresh(boolean async) {
    run(
        (manager, loader) -> {
          manager.setAsyncCacheMode(async);
          manager.setCacheLoader(loader);
          manager.setCaffeine(refreshing());
        },
        (tenants, cache) -> {
          assertLoadsPerTenant(tenants, cache);
          nanos.addAndGet(Duration.ofHours(1).toNanos());
          await()
              .pollInterval(Duration.ofMillis(5))
              .until(
                  () -> tenants.call(A, () -> cache.get(7, String.class)),
                  ("8 " + A + " #3")::equals);
        });
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void customCachesLoaderGetsTheUsersKeyAsTheTenant(boolean async) {
    run(
        (manager, loader) -> {
          Caffeine<Object, Object> builder = Caffeine.newBuilder().removalListener((k, v, c) -> {});
          if (async) {
            manager.registerCustomCache("users", builder.buildAsync(loader));
          } else {
            manager.registerCustomCache("users", builder.build(loader));
          }
        },
        CacheLoaderTest::assertLoadsPerTenant);
  }

  @Test
  void customCacheThatRefreshesIsRefusedByName() {
    run(
        (manager, loader) -> manager.registerCustomCache("users", refreshing().build(loader)),
        (tenants, cache) ->
            assertThatThrownBy(() -> tenants.run(A, () -> cache.put(7, "value")))
                .hasMessageContainingAll("'users'", "setCacheLoader"));
  }

  private static void assertLoadsPerTenant(Tenants tenants, Cache cache) {
    assertThat(tenants.call(A, () -> cache.get(7, String.class))).isEqualTo("8 " + A + " #1");
    assertThat(tenants.call(B, () -> cache.get(7).get())).isEqualTo("8 " + B + " #2");
    assertThat(tenants.call(A, () -> cache.get(7).get())).isEqualTo("8 " + A + " #1");
    assertThat(tenants.call(A, () -> cache.get(0, String.class))).isNull();
  }

  private Caffeine<Object, Object> refreshing() {
    return Caffeine.newBuilder().ticker(nanos::get).refreshAfterWrite(Duration.ofMinutes(1));
  }

  private void run(
      BiConsumer<CaffeineCacheManager, CacheLoader<Object, Object>> setUp,
      BiConsumer<Tenants, Cache> test) {
    AtomicReference<DataSource> source = new AtomicReference<>();
    CaffeineCacheManager manager = new CaffeineCacheManager();
    setUp.accept(
        manager,
        key ->
            key.equals(0)
                ? null
                : ((Integer) key + 1) + " " + user(source.get()) + " #" + loads.incrementAndGet());
    runner
        .withBean(CacheManager.class, () -> manager)
        .run(
            context -> {
              source.set(context.getBean(DataSource.class));
              test.accept(
                  context.getBean(Tenants.class),
                  context.getBean(CacheManager.class).getCache("users"));
            });
  }
}
