package io.rockpool.tenant;

import static io.rockpool.tenant.TenantsTest.PATIENCE;
import static io.rockpool.tenant.TenantsTest.a;
import static io.rockpool.tenant.TenantsTest.b;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.PoolRegistry;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Tenant a completes a future that tenant b has chained a stage onto. */
class StagesTest {
  static final String NO_TENANT = "22004";

  final PoolRegistry pools = PoolRegistry.builder().build();
  final Tenants tenants = new Tenants(pools, Map.of("a", a.url(), "b", b.url())::get);
  final Queue<Runnable> queue = new ArrayDeque<>();
  final Executor wrapped = tenants.wrap((Executor) queue::add);
  final CompletableFuture<String> shared = new CompletableFuture<>();

  @AfterEach
  void closePools() {
    pools.close();
  }

  @Test
  void stageOnAWrappedExecutorHasNoTenant() {
    var early = tenants.call("b", () -> shared.thenApplyAsync(x -> user(), wrapped));
    tenants.run("a", () -> shared.complete(""));
    var late = tenants.call("b", () -> shared.thenApplyAsync(x -> user(), wrapped));
    assertThat(result(early)).isEqualTo(NO_TENANT);
    assertThat(result(late)).isEqualTo(NO_TENANT);
  }

  @Test
  void stageHiddenByAnotherDecoratorHasNoTenant() {
    Executor decorated = task -> wrapped.execute(() -> task.run());
    var stage = tenants.call("b", () -> shared.thenApplyAsync(x -> user(), decorated));
    tenants.run("a", () -> shared.complete(""));
    assertThat(result(stage)).isEqualTo(NO_TENANT);
  }

  @Test
  void taskThatAStageSubmitsHasNoTenant() {
    var stage =
        tenants.call(
            "b", () -> shared.thenCompose(x -> CompletableFuture.supplyAsync(this::user, wrapped)));
    tenants.run("a", () -> shared.complete(""));
    assertThat(result(stage)).isEqualTo(NO_TENANT);
  }

  @Test
  void plainStageAtTheEndOfAWrappedTaskHasNoTenantUnlessItEntersOne() {
    var loaded = tenants.call("a", () -> CompletableFuture.supplyAsync(this::user, wrapped));
    var plain = tenants.call("b", () -> loaded.thenApply(x -> user()));
    var key = tenants.call("b", () -> loaded.thenApply(x -> tenants.key()));
    var entering = loaded.thenApply(x -> tenants.call("a", this::user));
    assertThat(result(loaded)).isEqualTo(a.user());
    assertThat(result(plain)).isEqualTo(NO_TENANT);
    assertThat(result(key)).isNull();
    assertThat(result(entering)).isEqualTo(a.user());
  }

  @Test
  void boundStageRunsAsTheTenantThatChainedIt() {
    for (Executor executor : List.<Executor>of(wrapped, queue::add, Runnable::run)) {
      CompletableFuture<String> future = new CompletableFuture<>();
      var bound =
          tenants.call("b", () -> future.thenApplyAsync(x -> user(), tenants.bind(executor)));
      var next = bound.thenApply(x -> user());
      tenants.run("a", () -> future.complete(""));
      assertThat(result(bound)).isEqualTo(b.user());
      assertThat(result(next)).isEqualTo(NO_TENANT);
    }
  }

  <T> T result(CompletableFuture<T> future) {
    while (!queue.isEmpty()) {
      queue.remove().run();
    }
    assertThat(future).succeedsWithin(PATIENCE);
    return future.join();
  }

  /** The role that the server sees, or the SQLSTATE of the failure. */
  String user() {
    try {
      return TenantsTest.userOf(tenants);
    } catch (SQLException e) {
      return e.getSQLState();
    }
  }
}
