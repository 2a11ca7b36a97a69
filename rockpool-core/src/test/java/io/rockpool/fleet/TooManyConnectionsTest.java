package io.rockpool.fleet;

import static io.rockpool.Support.eventually;
import static io.rockpool.Support.inThread;
import static io.rockpool.Support.pid;
import static io.rockpool.Support.request;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.rockpool.PoolRegistry;
import io.rockpool.Registries;
import io.rockpool.RegistryStats;
import io.rockpool.internal.pool.Scope;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** SQLSTATE 53300 is back-pressure, whichever of the server's limits it comes from. */
@ParameterizedClass
@EnumSource(Scope.class)
class TooManyConnectionsTest {
  private static final int LIMIT = 3;
  private static final PostgresServer roomy = PostgresServer.shared();
  private static final String database = roomy.newTenantWithDatabase().database();

  @AutoClose private static final PostgresServer small = PostgresServer.withRoomFor(LIMIT);

  @RegisterExtension final Registries registries = new Registries();

  private final PoolRegistry pools =
      registries.build(it -> it.acquireTimeout(Duration.ofMinutes(1)));
  private final List<Connection> held = new ArrayList<>();
  private final PostgresServer server;

  /** Two targets under one limit. */
  private final Tenant a;

  private final Tenant b;

  /** As much like them as a target can be, without counting against that limit. */
  private final Tenant bystander;

  TooManyConnectionsTest(Scope scope) {
    server = scope == Scope.SERVER ? small : roomy;
    roomy.execute(
        "alter database %s connection limit %d"
            .formatted(database, scope == Scope.DATABASE ? LIMIT : -1));
    List<Tenant> fresh = server.newTenants(2);
    switch (scope) {
      case SERVER -> {
        a = fresh.get(0);
        b = fresh.get(1);
        bystander = roomy.newTenant();
      }
      case ROLE -> {
        a = fresh.get(0);
        b = a.withDatabase(database);
        bystander = fresh.get(1);
        roomy.execute("alter role " + a.user() + " connection limit " + LIMIT);
      }
      default -> {
        a = fresh.get(0).withDatabase(database);
        b = fresh.get(1).withDatabase(database);
        bystander = fresh.get(0);
      }
    }
  }

  @AfterEach
  void freeTheLimit() throws SQLException {
    returnAll();
    pools.close();
    eventually(() -> assertThat(server.sessions(a, b)).isZero());
  }

  @Test
  void anIdleConnectionUnderThatLimitIsGivenUpAndNoOther() throws Exception {
    int bystanders = request(pools, bystander.url());
    borrow(LIMIT - 1);
    int idle = request(pools, a.url());
    List<Integer> busy = List.of(pid(held.get(0)), pid(held.get(1)));

    request(pools, b.url());

    assertThat(server.pids(a, b)).containsAll(busy).doesNotContain(idle);
    assertThat(request(pools, bystander.url())).isEqualTo(bystanders);
    assertThat(pools.stats().totals().failedLogins()).isPositive();
    assertThat(pools.stats().totals().connectionEvictions()).isEqualTo(1);
  }

  @Test
  void aCallerWaitsForABusyConnectionWhileOthersAreServed() throws Exception {
    borrow(LIMIT);
    Future<Integer> waiter = refusedCaller(b);
    request(pools, bystander.url());
    assertThat(waiter).isNotDone();

    held.remove(0).close();

    assertThat(waiter.get(30, SECONDS)).isPositive();
    for (Connection undisturbed : held) {
      assertThat(server.pids(a)).contains(pid(undisturbed));
    }
  }

  @Test
  void holdingNoneItRetriesUntilAnotherProcessLetsGo() throws Exception {
    occupy(LIMIT);
    Future<Integer> waiter = refusedCaller(b);
    eventually(() -> assertThat(failedLogins()).isGreaterThan(2));
    assertThat(waiter).isNotDone();

    held.remove(0).close();

    assertThat(waiter.get(30, SECONDS)).isPositive();
  }

  @Test
  void holdingNoneItFailsWith53300AtTheDeadline() throws Exception {
    occupy(LIMIT);
    Future<Integer> waiter = refusedCaller(b);
    registries.skip(Duration.ofSeconds(30));
    long refusals = failedLogins();
    eventually(() -> assertThat(failedLogins()).isGreaterThan(refusals + 1));
    assertThat(waiter).isNotDone();

    registries.skip(Duration.ofSeconds(30));

    Throwable error =
        catchThrowableOfType(Exception.class, () -> waiter.get(30, SECONDS)).getCause();
    assertThat(error).isInstanceOf(SQLTransientException.class).hasMessageContaining("too many");
    assertThat(List.of(error, error.getCause()))
        .allMatch(each -> ((SQLException) each).getSQLState().equals("53300"));
    assertThat(pools.stats().pools()).isZero();
    assertThat(pools.stats().connections()).isZero();
  }

  @Test
  void idleConnectionsUnderTheLimitGoEarlyUntilItIsForgotten() throws Exception {
    int bystanders = request(pools, bystander.url());
    borrow(LIMIT);
    Future<Integer> waiter = refusedCaller(b);
    returnAll();
    waiter.get(30, SECONDS);

    registries.advance(Duration.ofMillis(300));

    assertThat(pools.stats().connections()).isEqualTo(1);
    assertThat(request(pools, bystander.url())).isEqualTo(bystanders);
    occupy(LIMIT);
    returnAll();
    eventually(() -> assertThat(server.pids(a, b)).isSubsetOf(bystanders));

    registries.advance(Duration.ofSeconds(6));
    assertThat(pools.stats().perServer()).noneMatch(RegistryStats.Server::throttled);
    int kept = request(pools, a.url());
    registries.advance(Duration.ofSeconds(10));
    assertThat(request(pools, a.url())).isEqualTo(kept);
  }

  @Test
  void itProbesUpwardAndTakesWhatAnotherProcessHasLeft() throws Exception {
    occupy(LIMIT - 1);
    borrow(1);
    Future<Integer> waiter = refusedCaller(a);

    held.remove(0).close();

    assertThat(waiter.get(30, SECONDS)).isNotEqualTo(pid(held.get(held.size() - 1)));
  }

  @Test
  void failedProbesGiveOneConnectionBackAndNoMoreWhileAllAreBusy() throws Exception {
    List<Integer> before = borrow(LIMIT);
    Future<Integer> waiter = refusedCaller(a);
    for (int probe = 0; probe < LIMIT + 1; probe++) {
      long refusals = failedLogins();
      registries.skip(Duration.ofSeconds(1));
      eventually(() -> assertThat(failedLogins()).isGreaterThan(refusals));
    }

    // Each is looked for at once, before the housekeeper would close it as idle.
    int closedOnReturn = 0;
    for (int i = LIMIT - 1; i >= 0; i--) {
      held.remove(i).close();
      closedOnReturn += server.pids(a).contains(before.get(i)) ? 0 : 1;
    }

    assertThat(closedOnReturn).isEqualTo(1);
    assertThat(waiter.get(30, SECONDS)).isPositive();
  }

  /** Takes connections to {@code a} from the registry, and returns their backends. */
  private List<Integer> borrow(int count) throws SQLException {
    List<Integer> backends = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      Connection connection = pools.dataSource(a.url()).getConnection();
      held.add(connection);
      backends.add(pid(connection));
    }
    return backends;
  }

  /** Takes slots as another process would, once the backends that had them have exited. */
  private void occupy(int count) {
    for (int i = 0; i < count; i++) {
      eventually(() -> assertThatCode(() -> held.add(a.open())).doesNotThrowAnyException());
    }
  }

  private void returnAll() throws SQLException {
    while (!held.isEmpty()) {
      held.remove(0).close();
    }
  }

  private Future<Integer> refusedCaller(Tenant tenant) {
    long refusals = failedLogins();
    Future<Integer> caller = inThread(() -> request(pools, tenant.url()));
    eventually(() -> assertThat(failedLogins()).isGreaterThan(refusals));
    assertThat(pools.stats().perServer()).anyMatch(RegistryStats.Server::throttled);
    return caller;
  }

  private long failedLogins() {
    return pools.stats().totals().failedLogins();
  }
}
