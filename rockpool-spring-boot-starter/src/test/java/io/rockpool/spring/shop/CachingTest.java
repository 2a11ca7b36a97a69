package io.rockpool.spring.shop;

import static io.rockpool.spring.shop.ShopFixture.A;
import static io.rockpool.spring.shop.ShopFixture.B;
import static io.rockpool.spring.shop.ShopFixture.PATIENCE;
import static io.rockpool.spring.shop.ShopFixture.context;
import static io.rockpool.spring.shop.ShopFixture.desk;
import static io.rockpool.spring.shop.ShopFixture.register;
import static io.rockpool.spring.shop.ShopFixture.server;
import static io.rockpool.spring.shop.ShopFixture.tenants;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.micrometer.core.instrument.MeterRegistry;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.springframework.cache.Cache;
import org.springframework.cache.caffeine.CaffeineCacheManager;

class CachingTest {
  final CaffeineCacheManager manager = context.getBean(CaffeineCacheManager.class);

  @Test
  void cacheableIsTenantScopedWhateverTheKey() {
    for (Supplier<String> cached :
        List.<Supplier<String>>of(desk::byDefaultKey, desk::byExplicitKey, desk::bySync)) {
      String ofA = tenants.call(A, cached::get);
      assertThat(ofA).startsWith(A + "#");
      assertThat(tenants.call(B, cached::get)).startsWith(B + "#");
      assertThat(tenants.call(A, cached::get)).isEqualTo(ofA);
      assertThatThrownBy(cached::get).rootCause().hasMessageContaining("No tenant is set");
    }
  }

  @Test
  void evictingAllEntriesLeavesOtherTenantsTheirs() {
    String ofA = tenants.call(A, desk::byExplicitKey);
    String ofB = tenants.call(B, desk::byExplicitKey);
    tenants.run(A, desk::evictAll);
    assertThat(tenants.call(A, desk::byExplicitKey)).isNotEqualTo(ofA);
    assertThat(tenants.call(B, desk::byExplicitKey)).isEqualTo(ofB);

    desk.evictAll();
    assertThat(tenants.call(B, desk::byExplicitKey)).isNotEqualTo(ofB);
  }

  @Test
  void cacheUsedDirectlyFollowsTheTenantOrFails() {
    Cache field = manager.getCache("notes");
    String ofA = tenants.call(A, desk::byExplicitKey);
    assertThat(tenants.call(A, () -> field.get("fixed", String.class))).isEqualTo(ofA);
    assertThat(field.get("fixed")).isNull();

    Cache keptFromA = tenants.call(A, () -> manager.getCache("notes"));
    assertThatThrownBy(() -> tenants.run(B, () -> keptFromA.get("fixed")))
        .hasMessageContaining("another tenant");
  }

  @Test
  void futureCompletedOutsideTheScopeIsCachedForItsCaller() {
    manager.registerCustomCache(
        "futures", com.github.benmanes.caffeine.cache.Caffeine.newBuilder().buildAsync());
    CompletableFuture<String> pending = new CompletableFuture<>();
    CompletableFuture<String> first = tenants.call(A, () -> desk.byFuture(pending));
    pending.complete("of a");
    assertThat(first.join()).isEqualTo("of a");

    CompletableFuture<String> miss = CompletableFuture.completedFuture("miss");
    assertThat(tenants.call(A, () -> desk.byFuture(miss)).join()).isEqualTo("of a");
    assertThat(tenants.call(B, () -> desk.byFuture(miss)).join()).isEqualTo("miss");
    assertThat(desk.byFuture(miss).join()).isEqualTo("miss");
  }

  @Test
  void namedCachesAreShared() {
    assertThat(tenants.call(A, desk::shared)).isEqualTo(tenants.call(B, desk::shared));
  }

  @Test
  void offboardingEmptiesOnlyThatTenantsEntries() throws SQLException {
    String leaving = register(server.newTenant());
    String before = tenants.call(leaving, desk::bySync);
    String ofA = tenants.call(A, desk::bySync);
    tenants.offboard(leaving, PATIENCE, () -> {});
    assertThat(tenants.call(leaving, desk::bySync)).isNotEqualTo(before);
    assertThat(tenants.call(A, desk::bySync)).isEqualTo(ofA);
  }

  @Test
  void cachesKeepTheirMetrics() {
    tenants.call(A, desk::byDefaultKey);
    MeterRegistry meters = context.getBean(MeterRegistry.class);
    assertThat(meters.get("cache.size").tag("name", "notes").gauge().value()).isPositive();
  }
}
