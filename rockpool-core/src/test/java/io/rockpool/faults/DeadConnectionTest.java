package io.rockpool.faults;

import static io.rockpool.Support.inThread;
import static io.rockpool.Support.inThreads;
import static io.rockpool.Support.pid;
import static io.rockpool.Support.request;
import static io.rockpool.faults.Faults.awaitQuery;
import static io.rockpool.faults.Faults.fails;
import static io.rockpool.faults.Faults.failure;
import static io.rockpool.faults.Faults.failureOf;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import io.rockpool.Registries;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each test runs in the clear and over TLS, whose layer sits between the driver and our socket. */
@Timeout(60)
@ParameterizedClass
@ValueSource(strings = {"disable", "require"})
class DeadConnectionTest {
  @AutoClose private static final PostgresServer server = PostgresServer.builder().tls().start();

  @RegisterExtension final Registries registries = new Registries();
  @AutoClose private final Relay relay = Relay.to(server);

  private final Tenant tenant = server.newTenant();
  private final String direct;
  private final String relayed;

  DeadConnectionTest(String sslmode) {
    direct = tenant.url() + "?sslmode=" + sslmode;
    relayed = tenant.via(relay).url() + "?sslmode=" + sslmode;
  }

  @Test
  void terminatedIdleConnectionsFailNoRequest() throws Exception {
    PoolRegistry pools = registries.build();
    for (int round = 0; round < 3; round++) {
      Set<Integer> old = fill(pools, direct);

      server.terminate(tenant);

      assertThat(request(pools, direct)).isNotIn(old);
    }
  }

  @ParameterizedTest
  @EnumSource(PostgresServer.Stop.class)
  void aRestartFailsNoLaterRequest(PostgresServer.Stop mode) throws Exception {
    PoolRegistry pools = registries.build();
    Set<Integer> old = fill(pools, direct);

    server.restart(mode);

    inThreads(4, i -> assertThat(request(pools, direct)).isNotIn(old));
  }

  @Test
  void aConnectionCutWithoutAWordIsFoundByValidation() throws Exception {
    PoolRegistry pools = registries.build();
    Set<Integer> old = fill(pools, relayed);

    relay.cut();
    registries.skip(ofSeconds(1));

    assertThat(request(pools, relayed)).isNotIn(old);
  }

  @Test
  void aLongIdleConnectionCostsOneRoundTripAndIsKept() throws Exception {
    PoolRegistry pools = registries.build();
    int backend;
    try (Database db = pools.connect(relayed)) {
      backend = pid(db);
      db.query("select 1"); // This needs no reset, so nothing is in flight afterwards.
    }
    registries.skip(ofSeconds(60));
    long before = relay.roundTrips();

    try (Database db = pools.connect(relayed);
        Connection connection = db.getConnection()) {
      assertThat(pid(connection)).isEqualTo(backend);
      assertThat(relay.roundTrips() - before).isEqualTo(2);
    }
  }

  @Test
  void aPoolOfFrozenConnectionsIsReplacedWithinOneDeadline() throws Exception {
    PoolRegistry pools = registries.build(it -> it.poolSize(4).acquireTimeout(ofSeconds(2)));
    Set<Integer> old = fill(pools, relayed);

    relay.freeze();
    registries.skip(ofSeconds(1));

    assertThat(request(pools, relayed)).isNotIn(old);
    assertThat(relay.open()).isEqualTo(1);
  }

  @Test
  void aStatementWhoseAnswerIsLostIsNotReplayed() throws Exception {
    PoolRegistry pools = registries.build();
    String calls = "select last_value from " + tenant.user() + ".calls";
    try (Database db = pools.connect(relayed)) {
      db.execute("create sequence calls");
      Future<?> call = inThread(() -> db.query("select nextval('calls'), pg_sleep(60)"));
      awaitQuery(server, tenant);

      relay.cut();

      fails("08006", call);
      assertThat(pid(db)).isPositive();
      assertThat(server.value(Long.class, calls)).isEqualTo(1);
    }
  }

  @Test
  void aTransactionThatLosesItsConnectionFailsInsteadOfGoingOnElsewhere() throws Exception {
    PoolRegistry pools = registries.build();
    try (Database db = pools.connect(direct)) {
      db.execute("create table item (id int)");
      db.begin();
      db.execute("insert into item values (1)");

      server.terminate(tenant);

      failure(() -> db.execute("insert into item values (2)"));
      failure(db::commit);
      assertThat(db.query("select id from item")).isEmpty();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"abort", "networkTimeout", "handle"})
  void aConnectionDiscardedWithAQueryRunningLeavesNoBackend(String how) throws Exception {
    PoolRegistry pools = registries.build(it -> it.poolSize(1));
    Database db = pools.connect(direct);
    Connection connection = db.getConnection();
    int backend = pid(connection);
    connection.setNetworkTimeout(Runnable::run, how.equals("networkTimeout") ? 100 : 0);
    Future<Boolean> query = sleepOn(connection);

    if (how.equals("networkTimeout")) {
      failureOf(query);
      connection.close();
    } else if (how.equals("abort")) {
      connection.abort(Runnable::run);
    }
    db.close();

    assertThat(List.of(request(pools, direct)))
        .doesNotContain(backend)
        .hasSameElementsAs(server.pids(tenant));
    failureOf(query);
  }

  @Test
  void socketTimeoutLeavesNoBackendBeyondTheBound() throws Exception {
    PoolRegistry pools = registries.build(it -> it.poolSize(1));
    try (Database db = pools.connect(direct + "&socketTimeout=1")) {
      fails("08006", () -> db.query("select pg_sleep(60)"));

      assertThat(Set.of(pid(db))).isEqualTo(server.pids(tenant));
    }
  }

  @Test
  void abortingAQueryOnAFrozenSocketReturnsAndFreesItsCallerAndSlot() throws Exception {
    PoolRegistry pools = registries.build(it -> it.poolSize(1));
    Connection connection = pools.dataSource(relayed).getConnection();
    Future<Boolean> query = sleepOn(connection);
    relay.freeze();

    inThreads(1, i -> connection.abort(Runnable::run));

    failureOf(query);
    assertThat(request(pools, relayed)).isPositive();
  }

  private Future<Boolean> sleepOn(Connection connection) {
    Future<Boolean> query =
        inThread(() -> connection.createStatement().execute("select pg_sleep(60)"));
    awaitQuery(server, tenant);
    return query;
  }

  /** Leaves four idle connections, and returns their backends. */
  private static Set<Integer> fill(PoolRegistry pools, String url) throws SQLException {
    List<Connection> held = new ArrayList<>();
    Set<Integer> backends = new HashSet<>();
    try (Database db = pools.connect(url)) {
      for (int i = 0; i < 4; i++) {
        held.add(db.getConnection());
        backends.add(pid(held.get(i)));
      }
    }
    return backends;
  }
}
