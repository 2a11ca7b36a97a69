package io.rockpool.faults;

import static io.rockpool.Support.eventually;
import static io.rockpool.Support.inThread;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import io.rockpool.Registries;
import io.rockpool.RegistryStats;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.function.Executable;

/** After an {@code Error} at any step, the registry regains its whole budget. */
@Timeout(300)
class JvmErrorTest {
  @RegisterExtension final Registries paused = new Registries();

  @Test
  void anErrorAtEachStepLosesNothing() throws Exception {
    try (ErrorInjector loader = new ErrorInjector()) {
      ((Callable<?>) loader.loadClass(Application.class.getName()).getConstructor().newInstance())
          .call();
    }
    assertThat(ErrorInjector.failures()).isGreaterThan(500 / ErrorInjector.EVERY);
  }

  @Test
  void aPauseOfTheJvmIsNotTakenForALoss() throws Exception {
    Tenant tenant = PostgresServer.shared().newTenant();
    PoolRegistry pools = paused.build();
    try (Relay relay = Relay.to(PostgresServer.shared())) {
      DataSource source = pools.dataSource(tenant.via(relay).url());
      Connection connection = source.getConnection();
      connection.createStatement().execute("set work_mem = '5MB'");
      relay.freeze();
      Future<?> returning =
          inThread(
              () -> {
                connection.close();
                return null;
              });
      eventually(() -> assertThat(connection.isClosed()).isTrue());

      paused.advance(ofSeconds(30));
      relay.thaw();
      returning.get();

      source.getConnection().close();
      assertThat(pools.stats().totals().logins()).isOne();
    }
  }

  /** Runs inside the injector's class loader. */
  public static final class Application implements Callable<Void> {
    private final PostgresServer server = PostgresServer.shared();
    private final List<Tenant> tenants = server.newTenants(4);
    private final Registries registries = new Registries();
    private final PoolRegistry pools =
        registries.build(
            it -> it.maxPools(3).maxConnections(2).poolSize(1).acquireTimeout(ofSeconds(60)));
    private int turn;

    @Override
    public Void call() throws Exception {
      List<Executable> jobs =
          List.of(
              () -> use(tenants.get(0).url()),
              () -> use(tenants.get(turn++ % 4).url()),
              () -> use(tenants.get(0).url() + "?currentSchema=s" + turn++ % 5),
              () -> use(tenants.get(0).url() + "?currentSchema=s" + turn++ % 2),
              () -> pools.connect(tenants.get(1).withPassword("wrong").url()),
              () -> handOver(tenants.get(0).url()),
              () -> pools.drain(tenants.get(0).url(), ofSeconds(20)).close(),
              registries::sweep);
      try {
        for (Executable job : jobs) {
          // The first rounds initialize the classes.
          for (int i = 0; i < 3; i++) {
            run(job);
          }
          do {
            ErrorInjector.arm();
            run(job);
          } while (ErrorInjector.disarm() && recovers());
        }
      } finally {
        ErrorInjector.disarm();
        registries.afterEach(null);
      }
      return null;
    }

    private void use(String url) throws SQLException {
      try (Database db = pools.connect(url)) {
        db.query("select 1");
      }
    }

    /** Has a caller wait for the pool's one connection. */
    private void handOver(String url) throws Exception {
      DataSource source = pools.dataSource(url);
      Future<?> waiter;
      try (Connection unused = source.getConnection()) {
        waiter =
            inThread(
                () -> {
                  source.getConnection().close();
                  return null;
                });
        while (!waiter.isDone() && Registries.waiting(pools) == 0) {
          LockSupport.parkNanos(50_000);
        }
      }
      while (!waiter.isDone() && ErrorInjector.isArmed()) {
        LockSupport.parkNanos(50_000);
      }
    }

    private static void run(Executable job) {
      try {
        job.execute();
      } catch (ErrorInjector.Injected | SQLException e) {
        // The caller that meets the error may fail, and so may the wrong password.
      } catch (Throwable e) {
        throw new AssertionError("After an error at " + ErrorInjector.lastFailure(), e);
      }
    }

    private boolean recovers() throws Exception {
      for (int round = 0; round < 500 && !isWhole(); round++) {
        registries.advance(ofSeconds(17));
        if (round > 2) {
          // What a borrower had been handed comes back once it has been collected.
          if (round % 10 == 3) {
            System.gc();
          }
          Thread.sleep(5);
        }
      }
      assertThat(isWhole())
          .as("%s after an error at %s", pools.stats(), ErrorInjector.lastFailure())
          .isTrue();
      return true;
    }

    private boolean isWhole() {
      Registries.audit(pools);
      RegistryStats stats = pools.stats();
      return stats.connections() == stats.usage().idle()
          && stats.waiters() + stats.handles() + Registries.requests(pools) == 0
          && server.sessions(tenants) == stats.connections();
    }
  }
}
