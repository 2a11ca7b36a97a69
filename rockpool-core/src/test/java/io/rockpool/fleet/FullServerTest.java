package io.rockpool.fleet;

import static io.rockpool.Support.eventually;
import static io.rockpool.Support.inThread;
import static io.rockpool.Support.pid;
import static io.rockpool.Support.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rockpool.PoolRegistry;
import io.rockpool.Registries;
import io.rockpool.RegistryStats;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A busy process that is never refused still finds out that the server is full. */
@Timeout(60)
class FullServerTest {
  private static final int ROOM = 8;
  private static final Duration SURVEY_EVERY = Duration.ofSeconds(2);

  @AutoClose private static final PostgresServer server = PostgresServer.withRoomFor(ROOM);

  @RegisterExtension final Registries registries = new Registries();
  @AutoClose private final Relay relay = Relay.to(server);

  private final PoolRegistry pools = registries.build();
  private final Tenant ours = server.newTenantWithDatabase();
  private final Tenant theirs = server.newTenant();
  private final String url = ours.via(relay).url();
  private final List<Connection> borrowed = new ArrayList<>();
  private final List<Connection> taken = new ArrayList<>();

  @AfterEach
  void freeTheServer() throws SQLException {
    closeAll(taken);
    pools.close();
    relay.cut();
    eventually(() -> assertThat(server.sessions(ours, theirs)).isZero());
  }

  @Test
  void itMakesRoomForOthersButKeepsHalf() throws Exception {
    for (int held = ROOM; held > ROOM / 2; held--) {
      busySpell(held);
      assertThat(pools.stats().perServer()).allMatch(RegistryStats.Server::throttled);
      takeASlot();
    }

    // Looked at while they are out, before the housekeeper would close them as idle.
    borrow(ROOM / 2);
    registries.advance(SURVEY_EVERY);
    List<Integer> backends = List.copyOf(server.pids(ours));
    for (int i = 0; i < ROOM / 2; i++) {
      borrowed.remove(0).close();
      borrow(1);
    }
    assertThat(server.pids(ours)).hasSize(ROOM / 2).hasSameElementsAs(backends);
  }

  @Test
  void holdingMoreThanIsLeftItNoticesWhenOthersTakeTheRest() throws Exception {
    assertThat(busySpell(ROOM - 1)).isOne();
    assertThat(server.sessions(ours)).isEqualTo(ROOM - 1);

    takeASlot();
    busySpell(ROOM - 1);

    assertThat(pools.stats().perServer()).allMatch(RegistryStats.Server::throttled);
    takeASlot();
  }

  @Test
  void aServerWithRoomIsAskedOnceAndALoneBorrowerNeverAsks() throws Exception {
    assertThat(busySpell(1)).isZero();
    assertThat(busySpell(2)).isOne();
    assertThat(busySpell(2)).isZero();

    assertThat(pools.stats().perServer()).noneMatch(RegistryStats.Server::throttled);
    assertThat(relay.accepted()).isEqualTo(2);
  }

  @Test
  void aServerThatWillNotSayCostsNoConnectionAndIsLeftAlone() throws Exception {
    server.execute(ours.database(), "revoke all on function pg_stat_get_activity from public");

    assertThat(busySpell(2)).isOne();
    assertThat(busySpell(3)).isZero();

    assertThat(relay.accepted()).isEqualTo(3);
  }

  @Test
  void aTenantsOwnOperatorsCannotMakeTheServerLookFull() throws Exception {
    server.execute(
        ours.database(),
        """
              create function public.zero(int, bigint) returns int language sql as 'select 0';
              create operator public.- (leftarg = int, rightarg = bigint, function = public.zero);
              alter role %s set search_path = public, pg_catalog"""
            .formatted(ours.user()));

    assertThat(busySpell(2)).isOne();

    assertThat(pools.stats().perServer()).noneMatch(RegistryStats.Server::throttled);
  }

  @Test
  void aConnectionThatFreezesUnderTheQuestionIsDiscarded() throws Exception {
    borrow(2);
    int frozen = pid(borrowed.get(0));
    registries.advance(SURVEY_EVERY);
    relay.freeze();

    borrowed.remove(0).close();

    assertThat(pools.stats().connections()).isOne();
    assertThat(request(pools, url)).isNotEqualTo(frozen);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void parallelWorkersAreNotTakenForClients(boolean ofOurRole) throws Exception {
    assumeTrue(ofOurRole || server.majorVersion() >= 17, "older servers hide other roles' workers");
    Tenant owner = ofOurRole ? ours : theirs;
    taken.add(owner.open());
    Statement parallel = taken.get(0).createStatement();
    parallel.execute(
        "create table big as select 1 as n from generate_series(1, 100000);"
            + " alter table big set (parallel_workers = 5); set max_parallel_workers_per_gather = 5;"
            + " set parallel_setup_cost = 0; set parallel_tuple_cost = 0");
    Future<Boolean> query =
        inThread(() -> parallel.execute("select * from big where pg_sleep(n) is null"));
    String workers =
        "select count(*) from pg_stat_activity where backend_type = 'parallel worker' and wait_event = 'PgSleep'";
    eventually(() -> assertThat(server.value(Long.class, workers)).isEqualTo(5));
    try {
      assertThat(busySpell(2)).isOne();

      assertThat(pools.stats().perServer()).noneMatch(RegistryStats.Server::throttled);
    } finally {
      parallel.cancel();
      eventually(() -> assertThat(query).isDone());
    }
  }

  /** Uses this many connections at once for a while. Returns the round trips of their return. */
  private long busySpell(int connections) throws SQLException {
    borrow(connections);
    registries.advance(SURVEY_EVERY);
    long before = relay.roundTrips();
    closeAll(borrowed);
    return relay.roundTrips() - before;
  }

  private void borrow(int count) throws SQLException {
    for (int i = 0; i < count; i++) {
      Connection connection = pools.dataSource(url).getConnection();
      borrowed.add(connection);
      // This needs no reset, whose round trip would be taken for the question.
      try (Statement statement = connection.createStatement()) {
        statement.execute("select 1");
      }
    }
  }

  /** As a client that never gives one back. */
  private void takeASlot() {
    eventually(() -> assertThatCode(() -> taken.add(theirs.open())).doesNotThrowAnyException());
  }

  private static void closeAll(List<Connection> connections) throws SQLException {
    while (!connections.isEmpty()) {
      connections.remove(0).close();
    }
  }
}
