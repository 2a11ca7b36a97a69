package io.rockpool.tenant;

import static io.rockpool.tenant.TenantsTest.PATIENCE;
import static io.rockpool.tenant.TenantsTest.a;
import static io.rockpool.tenant.TenantsTest.assertFails;
import static io.rockpool.tenant.TenantsTest.b;
import static io.rockpool.tenant.TenantsTest.userOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** How long an answer is used, while the directory works and while it does not. */
class DirectoryTest extends Fixture {
  static final Duration OLD = Tenants.DEFAULT_REFRESH_AFTER.plusSeconds(2);
  static final Consumer<String> DOWN =
      id -> {
        throw new IllegalStateException("no catalog at postgres://app:hunter2@catalog");
      };

  final Map<String, String> catalog = new ConcurrentHashMap<>(Map.of("a", a.url(), "b", b.url()));
  final AtomicInteger lookups = new AtomicInteger();
  volatile Consumer<String> fault = id -> {};
  final Tenants tenants =
      tenants(
          id -> {
            lookups.incrementAndGet();
            fault.accept(id);
            return catalog.get(id);
          });

  @Test
  void longScopeFollowsTheDirectoryBetweenItsConnections() throws SQLException {
    tenants.run(
        "a",
        () -> {
          try (Connection held = tenants.dataSource().getConnection()) {
            catalog.put("a", b.url());
            pass(OLD);
            assertThat(userOf(tenants)).isEqualTo(held.getMetaData().getUserName());
          }
          assertThat(userOf(tenants)).isEqualTo(b.user());
        });
  }

  @Test
  void outageIsBridgedForABoundedTimeAndLoggedOnce() throws SQLException {
    user("a");
    user("b");
    fault = DOWN;
    for (int minute = 0; minute < 15; minute++) {
      pass(OLD);
      lookups.set(0);
      for (int i = 0; i < 5; i++) {
        assertThat(user("a")).isEqualTo(a.user());
        assertThat(user("b")).isEqualTo(b.user());
      }
      assertThat(lookups).hasValue(2);
    }
    assertThat(logged).singleElement().asString().contains("maxStale").doesNotContain("hunter2");

    pass(OLD);
    assertThatThrownBy(() -> user("a")).isInstanceOf(IllegalStateException.class);

    fault = id -> {};
    catalog.put("a", b.url());
    assertThat(user("a")).isEqualTo(b.user());
    fault = DOWN;
    pass(OLD);
    user("a");
    assertThat(logged).hasSize(2);
  }

  @Test
  void directoryThatHangsHoldsUpOneCallerAtATime() throws Exception {
    user("a");
    user("b");
    fault = DOWN;
    pass(OLD);
    user("a");

    CompletableFuture<Void> hanging = new CompletableFuture<>();
    CompletableFuture<Void> released = new CompletableFuture<>();
    fault =
        id -> {
          if (hanging.complete(null)) {
            released.join();
          }
        };
    pass(OLD);
    Thread trying = new Thread(() -> tenants.run("a", () -> {}));
    trying.start();
    assertThat(hanging).succeedsWithin(PATIENCE);
    lookups.set(0);
    assertThat(user("a")).isEqualTo(a.user());
    assertThat(user("b")).isEqualTo(b.user());
    assertThat(lookups).hasValue(0);
    released.complete(null);
    trying.join();
  }

  @Test
  void oneTenantWhoseLookupFailsDelaysNoOthersAnswer() throws SQLException {
    user("a");
    user("b");
    fault =
        id -> {
          if (id.equals("a")) {
            DOWN.accept(id);
          }
        };
    for (var next : List.of(a, b, a)) {
      catalog.put("b", next.url());
      pass(OLD);
      assertThat(user("a")).isEqualTo(a.user());
      assertThat(user("b")).isEqualTo(next.user());
    }
    assertThat(logged).hasSize(1);
  }

  @Test
  void answerKnownToBeWrongIsNeverServed() throws SQLException {
    user("a");
    catalog.put("a", "postgres://localhost:port/x");
    pass(OLD);
    assertThatThrownBy(() -> user("a")).isInstanceOf(TenantException.class);

    user("b");
    fault = DOWN;
    tenants.refresh("b");
    assertThatThrownBy(() -> user("b")).isInstanceOf(IllegalStateException.class);
  }

  @Test
  void failedLoginIsReportedAsSuchWhileTheDirectoryIsDown() {
    catalog.put("a", a.withPassword("wrong").url());
    tenants.run("a", () -> {});
    fault = DOWN;
    assertFails("28P01", () -> user("a"));
  }

  String user(String tenant) throws SQLException {
    return tenants.call(tenant, () -> userOf(tenants));
  }
}
