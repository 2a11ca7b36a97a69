package io.rockpool.faults;

import static io.rockpool.Support.eventually;
import static io.rockpool.Support.inThread;
import static io.rockpool.Support.inThreads;
import static io.rockpool.Support.pid;
import static io.rockpool.Support.request;
import static io.rockpool.faults.Faults.fails;
import static io.rockpool.faults.Faults.failureOf;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.ConnectionString;
import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import io.rockpool.Registries;
import io.rockpool.RegistryStats;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class CredentialsTest {
  private static final PostgresServer server = PostgresServer.shared();

  @RegisterExtension final Registries registries = new Registries();
  @AutoClose private final Relay relay = Relay.to(server);

  private final PoolRegistry pools = registries.build(it -> it.maxConnections(2));
  private final Tenant tenant = server.newTenant().via(relay);

  @ParameterizedTest
  @ValueSource(strings = {"28P01", "3D000"})
  void aWrongPasswordOrMissingDatabaseFailsAfterOneLoginAndIsNeverRetried(String state)
      throws Exception {
    Tenant wrong = state.equals("28P01") ? tenant.withPassword("no") : tenant.withDatabase("no");
    int backend = request(pools, tenant.url());

    assertThat(fails(state, () -> pools.connect(wrong.url())))
        .isNotInstanceOf(SQLTransientException.class);
    registries.advance(ofSeconds(30));

    assertThat(relay.accepted()).isEqualTo(2);
    assertThat(pools.stats().pools()).isEqualTo(1);
    assertThat(request(pools, tenant.url())).isEqualTo(backend);
  }

  @Test
  void aCrowdWithTheWrongPasswordDoesNotAffectTheRightOne() throws Exception {
    String wrong = tenant.withPassword("no").url();

    inThreads(
        40,
        i -> {
          if (i % 2 == 0) {
            fails("28P01", () -> pools.connect(wrong));
          } else {
            request(pools, tenant.url());
          }
        });

    assertThat(pools.stats().perServer()).allMatch(RegistryStats.Server::reachable);
  }

  @Test
  void aSupplierKeepsOnePoolAcrossRotationsAndRunsOnTheCallersThreadWithNoSlot() throws Exception {
    AtomicReference<String> token = new AtomicReference<>(tenant.password());
    List<Thread> threads = new CopyOnWriteArrayList<>();
    List<Integer> opening = new CopyOnWriteArrayList<>();
    ConnectionString url =
        supplied(
            () -> {
              threads.add(Thread.currentThread());
              opening.add(pools.stats().usage().opening());
              return token.get();
            });

    try (Database db = pools.connect(url);
        Connection old = db.getConnection()) {
      token.set(rotate());
      try (Database again = pools.connect(url)) {
        assertThat(pid(again)).isNotEqualTo(pid(old));
        assertThat(pid(again)).isPositive();
      }
    }

    assertThat(pools.stats().pools()).isEqualTo(1);
    assertThat(threads).containsExactly(Thread.currentThread(), Thread.currentThread());
    assertThat(opening).containsOnly(0);
  }

  @Test
  void aSupplierThatThrowsFailsItsCallerBeforeAnyDial() throws Exception {
    RuntimeException down = new IllegalStateException("the vault is down");
    ConnectionString url =
        supplied(
            () -> {
              throw down;
            });

    assertThat(fails("28000", () -> pools.connect(url))).hasCause(down);

    assertThat(relay.accepted()).isZero();
    assertThat(request(pools, tenant.url())).isPositive();
  }

  @Test
  void aSupplierThatBlocksStallsNoOtherTargetAndIsNamedInTheTimeout() throws Exception {
    Semaphore vault = new Semaphore(0);
    ConnectionString url =
        supplied(
            () -> {
              vault.acquireUninterruptibly();
              return tenant.password();
            });
    List<Future<Database>> blocked =
        Stream.generate(() -> inThread(() -> pools.connect(url))).limit(5).toList();
    eventually(() -> assertThat(vault.getQueueLength()).isEqualTo(5));

    assertThat(pools.stats().connections()).isZero();
    assertThat(request(pools, tenant.url())).isPositive();

    registries.skip(ofSeconds(10));
    vault.release(5);
    for (Future<Database> caller : blocked) {
      assertThat(failureOf(caller)).hasMessageContaining("password supplier took too long");
    }
  }

  @Test
  void aStaleTokenDoesNotFailTheCallerBehindItThatHasAFreshOne() throws Exception {
    AtomicReference<String> token = new AtomicReference<>(tenant.password());
    ConnectionString url = supplied(token::get);
    String fresh = rotate();
    relay.drip(ofMillis(50));
    Future<Database> stale = inThread(() -> pools.connect(url));
    eventually(() -> assertThat(relay.accepted()).isEqualTo(1));

    token.set(fresh);
    Future<Database> behind = inThread(() -> pools.connect(url));
    eventually(() -> assertThat(pools.stats().waiters()).isEqualTo(1));
    relay.drip(Duration.ZERO);

    fails("28P01", stale);
    behind.get().close();
  }

  private ConnectionString supplied(Supplier<String> token) throws SQLException {
    return ConnectionString.parse(tenant.url()).withPasswordSupplier("vault", token);
  }

  private String rotate() {
    server.execute("alter role " + tenant.user() + " password 'rotated'");
    return "rotated";
  }
}
