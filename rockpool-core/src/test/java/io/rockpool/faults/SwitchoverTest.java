package io.rockpool.faults;

import static io.rockpool.Support.eventually;
import static io.rockpool.Support.pid;
import static io.rockpool.Support.request;
import static io.rockpool.faults.Faults.fails;
import static io.rockpool.faults.Faults.hosts;
import static io.rockpool.faults.Faults.usage;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import io.rockpool.Registries;
import io.rockpool.RegistryStats;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.Tenant;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Two servers that know the same login, and that take turns at being the primary. */
@Timeout(60)
class SwitchoverTest {
  @AutoClose private static final PostgresServer a = PostgresServer.builder().start();
  @AutoClose private static final PostgresServer b = PostgresServer.builder().start();
  private static final Tenant tenant = a.newTenant();
  private static final String WRITE = "insert into public.item values (1)";

  @RegisterExtension final Registries registries = new Registries();

  private final PoolRegistry pools = registries.build();
  private final String both = hosts(tenant, a.address(), b.address());

  @BeforeAll
  static void prepare() {
    b.execute("create role %s login password '%s'".formatted(tenant.user(), tenant.password()));
    for (PostgresServer server : List.of(a, b)) {
      server.execute("create table item (id int); grant all on item to public");
    }
  }

  @BeforeEach
  void aIsThePrimary() {
    setReadOnly(a, false);
    setReadOnly(b, true);
  }

  @ParameterizedTest
  @CsvSource({"primary, true", "preferPrimary, true", "secondary, false", "preferSecondary, false"})
  void targetServerTypePicksTheHostAndOnlyThatOneIsCounted(String type, boolean wantsA)
      throws Exception {
    PostgresServer wanted = wantsA ? a : b;
    PostgresServer other = wantsA ? b : a;

    request(pools, hosts(tenant, other.address(), wanted.address()) + "?targetServerType=" + type);

    assertThat(usage(pools, wanted.address())).isEqualTo(1).isEqualTo(wanted.sessions(tenant));
    assertThat(usage(pools, other.address())).isZero().isEqualTo(other.sessions(tenant));
    assertThat(pools.stats().perServer()).allMatch(RegistryStats.Server::reachable);
  }

  @Test
  void withNoPrimaryAPreferenceFallsBackAndADemandFails() throws Exception {
    setReadOnly(a, true);

    assertThat(fails("08001", () -> pools.connect(both + "?targetServerType=primary")))
        .hasMessageContaining("targetServerType");
    assertThat(request(pools, both + "?targetServerType=preferPrimary")).isPositive();
  }

  @Test
  void oneRefusedWriteRetiresEveryConnectionToTheDemotedPrimary() throws Exception {
    try (Database db = pools.connect(both + "?target_session_attrs=read-write")) {
      try (Connection borrowed = db.getConnection()) {
        try (Connection second = db.getConnection();
            Connection third = db.getConnection()) {
          assertThat(a.pids(tenant)).containsOnly(pid(borrowed), pid(second), pid(third));
        }
        switchOver();

        fails("25006", () -> db.execute(WRITE));

        assertThat(db.execute(WRITE)).isEqualTo(1);
        assertThat(a.pids(tenant)).containsOnly(pid(borrowed));
      }
      assertThat(a.sessions(tenant)).isZero();
      assertThat(b.sessions(tenant)).isEqualTo(1);
    }
  }

  @Test
  void aReadIsEnoughToFollowAnAddressThatMovedToTheNewPrimary() throws Exception {
    try (Relay address = Relay.to(a);
        Database db = pools.connect(tenant.via(address).url())) {
      switchOver();
      address.retarget(b.port());

      pid(db);

      assertThat(db.execute(WRITE)).isEqualTo(1);
      assertThat(a.sessions(tenant)).isZero();
    }
  }

  @Test
  void aPoolThatBeganOnAStandbyFollowsItsAddressToThePrimary() throws Exception {
    try (Relay address = Relay.to(b);
        Database db = pools.connect(tenant.via(address).url())) {
      pid(db);
      address.retarget(a.port());

      fails("25006", () -> db.execute(WRITE));

      assertThat(db.execute(WRITE)).isEqualTo(1);
      assertThat(b.sessions(tenant)).isZero();
    }
  }

  @Test
  void aPromotedStandbyTakesOverFromAPrimaryThatCameBackAsAStandby() throws Exception {
    setReadOnly(b, false);
    restartAsStandby(b);
    try (Database db = pools.connect(both + "?targetServerType=primary")) {
      db.execute(WRITE);

      restartAsStandby(a);
      b.execute("select pg_promote()");

      assertThat(db.execute(WRITE)).isEqualTo(1);
      assertThat(b.pids(tenant)).containsOnly(pid(db));
      assertThat(a.sessions(tenant)).isZero();
    } finally {
      a.execute("select pg_promote() where pg_is_in_recovery()");
    }
  }

  @Test
  void targetsMeantToBeReadOnlyKeepTheirConnections() throws Exception {
    for (String url :
        List.of(
            tenant.withPort(b.port()).url() + "?readOnly=true",
            both + "?targetServerType=secondary",
            tenant.url() + "?readOnly=true&readOnlyMode=always",
            tenant.url() + "?options=-c%20default_transaction_read_only%3Don")) {
      try (Database db = pools.connect(url)) {
        int backend = pid(db);

        fails("25006", () -> db.execute(WRITE));
        fails("25006", () -> db.execute(WRITE));

        assertThat(pid(db)).isEqualTo(backend);
      }
    }
  }

  @Test
  void aWriteInAReadOnlyTransactionIsNotTakenForADemotion() throws Exception {
    try (Database db = pools.connect(tenant.url())) {
      int backend = pid(db);
      db.begin();
      db.execute("set transaction read only");

      fails("25006", () -> db.execute(WRITE));
      db.rollback();

      assertThat(pid(db)).isEqualTo(backend);
    }
  }

  private static void switchOver() {
    setReadOnly(a, true);
    setReadOnly(b, false);
  }

  /** The server signals its backends before it starts another, so a new session proves it. */
  private static void setReadOnly(PostgresServer server, boolean readOnly) {
    String value = readOnly ? "on" : "off";
    server.execute("alter system set default_transaction_read_only = " + value);
    server.execute("select pg_reload_conf()");
    eventually(
        () ->
            assertThat(server.value(String.class, "show default_transaction_read_only"))
                .isEqualTo(value));
  }

  private static void restartAsStandby(PostgresServer server) throws IOException {
    Files.createFile(Path.of(server.value(String.class, "show data_directory"), "standby.signal"));
    server.restart();
  }
}
