package io.rockpool.faults;

import static io.rockpool.Support.eventually;
import static io.rockpool.Support.pid;
import static io.rockpool.Support.request;
import static io.rockpool.faults.Faults.awaitQuery;
import static io.rockpool.faults.Faults.fails;
import static io.rockpool.faults.Faults.failure;
import static io.rockpool.faults.Faults.virtualThreads;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rockpool.Database;
import io.rockpool.LogCapture;
import io.rockpool.PoolRegistry;
import io.rockpool.Registries;
import io.rockpool.RegistryStats;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicLong;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
@ParameterizedClass
@ValueSource(booleans = {false, true})
class InterruptTest {
  private static final PostgresServer server = PostgresServer.shared();

  @RegisterExtension final Registries registries = new Registries();
  @RegisterExtension final LogCapture log = new LogCapture("io.rockpool");
  @AutoClose private final Relay relay = Relay.to(server);

  private final PoolRegistry pools =
      registries.build(it -> it.maxConnections(1).acquireTimeout(ofSeconds(50)));
  private final Tenant tenant = server.newTenant().via(relay);
  private final boolean virtual;
  private ThreadFactory threads;
  private Thread thread;

  InterruptTest(boolean virtual) {
    this.virtual = virtual;
  }

  @BeforeEach
  void chooseThreads() throws Exception {
    threads = virtual ? virtualThreads() : Executors.defaultThreadFactory();
  }

  @AfterEach
  void theOnlySlotIsNotLost() throws Exception {
    relay.pass();
    relay.drip(Duration.ZERO);
    assertThat(request(pools, tenant.url())).isPositive();
    eventually(() -> assertThat(server.sessions(tenant)).isEqualTo(1));
  }

  @Test
  void aWaiterFailsAndKeepsItsFlag() throws Exception {
    try (Connection unused = pools.dataSource(tenant.url()).getConnection()) {
      Future<?> call = keepingFlag(() -> fails("57014", () -> request(pools, tenant.url())));
      eventually(() -> assertThat(pools.stats().waiters()).isEqualTo(1));

      thread.interrupt();

      call.get(20, SECONDS);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aLoginEndsAndIsNotHeldAgainstTheServer(boolean answered) throws Exception {
    if (answered) {
      relay.drip(ofMillis(50));
    } else {
      relay.stall();
    }
    Future<?> call = keepingFlag(() -> fails("57014", () -> pools.connect(tenant.url())));
    eventually(() -> assertThat(answered ? relay.roundTrips() - 1 : relay.accepted()).isPositive());

    thread.interrupt();

    call.get(20, SECONDS);
    assertThat(pools.stats().perServer()).allMatch(RegistryStats.Server::reachable);
    eventually(() -> assertThat(relay.open()).isZero());
  }

  @Test
  void closingWithTheFlagSetRollsBackAndKeepsTheConnection() throws Exception {
    int backend = request(pools, tenant.url());

    keepingFlag(
            () -> {
              try (Database db = pools.connect(tenant.url())) {
                db.begin();
                db.execute("create table item (id int)");
                Thread.currentThread().interrupt();
              }
            })
        .get();

    try (Database db = pools.connect(tenant.url())) {
      assertThat(pid(db)).isEqualTo(backend);
      fails("42P01", () -> db.query("select id from item"));
    }
  }

  @Test
  void anInterruptDuringCleaningLosesNoSlot() throws Exception {
    AtomicLong frozenAt = new AtomicLong();
    Future<?> call =
        keepingFlag(
            () -> {
              try (Database db = pools.connect(tenant.url())) {
                db.begin();
                db.execute("create table item (id int)");
                relay.freeze();
                frozenAt.set(relay.roundTrips());
              }
            });
    eventually(() -> assertThat(frozenAt.get()).isPositive().isLessThan(relay.roundTrips()));

    thread.interrupt();
    relay.thaw();

    call.get();
  }

  @Test
  void anInterruptedQueryLosesNoSlotAndLeavesNoBackend() throws Exception {
    assumeTrue(virtual, "a platform thread's query ignores interrupts");
    Future<?> call =
        keepingFlag(
            () -> {
              try (Database db = pools.connect(tenant.url())) {
                fails("08006", () -> db.query("select pg_sleep(60)"));
              }
            });
    awaitQuery(server, tenant);

    thread.interrupt();

    call.get(20, SECONDS);
  }

  @Test
  void closingTheRegistryWithTheFlagSetStillClosesEverything() throws Exception {
    Footprint footprint = new Footprint();
    PoolRegistry closing = registries.build(it -> it.closeTimeout(ofSeconds(100)));
    Connection borrowed = closing.dataSource(tenant.url()).getConnection();
    request(closing, tenant.url());

    keepingFlag(
            () -> {
              Thread.currentThread().interrupt();
              closing.close();
            })
        .get();

    assertThat(server.sessions(tenant)).isZero();
    assertThat(footprint.newThreads()).isEmpty();
    failure(() -> pid(borrowed));
  }

  /** Runs the call on {@link #thread}, which must end with its interrupt flag set. */
  private Future<?> keepingFlag(ThrowingCallable call) {
    FutureTask<?> task =
        new FutureTask<>(
            () -> {
              assertThat(catchThrowable(call)).doesNotThrowAnyException();
              return assertThat(Thread.interrupted()).as("the interrupt flag").isTrue();
            });
    thread = threads.newThread(task);
    thread.start();
    return task;
  }
}
