package io.rockpool.faults;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.Support;
import io.rockpool.internal.net.Resolver;
import io.rockpool.internal.pgjdbc.LoginFailure;
import io.rockpool.internal.pgjdbc.LoginProperties;
import io.rockpool.internal.pgjdbc.PhysicalConnection;
import io.rockpool.internal.target.Access;
import io.rockpool.internal.target.Address;
import io.rockpool.internal.target.Policy;
import io.rockpool.internal.target.Route;
import io.rockpool.internal.target.Target;
import io.rockpool.testkit.PostgresServer;
import java.sql.SQLException;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * The system's resolver cannot be made to hang, so these tests hold up the threads that call it.
 */
@Timeout(60)
class NameLookupTest {
  private static final PostgresServer server = PostgresServer.shared();

  private final Address address = Address.parse("localhost:" + server.port());
  private final Policy policy = new Policy(List.of(), Set.of(), false);
  private final Semaphore lookups = new Semaphore(0);
  private final Resolver resolver =
      new Resolver(
          policy,
          task ->
              new Thread(
                  () -> {
                    lookups.acquireUninterruptibly();
                    task.run();
                  }));

  @AfterEach
  void letTheLookupsEnd() {
    lookups.release(100);
    resolver.close();
  }

  @Test
  void aLookupThatHangsFailsEachLoginByItsDeadlineAndTakesOneThread() throws Exception {
    Support.inThreads(
        5,
        i -> {
          LoginFailure failure =
              logIn(new PhysicalConnection(new Route(address, true)), MILLISECONDS.toNanos(100));
          assertThat(failure.kind()).isEqualTo(LoginFailure.Kind.SILENT);
        });

    Support.eventually(() -> assertThat(lookups.getQueueLength()).isEqualTo(1));
  }

  @Test
  void aLoginThatWaitsForALookupCanBeAborted() throws Exception {
    PhysicalConnection backend = new PhysicalConnection(new Route(address, true));
    Future<LoginFailure> login = Support.inThread(() -> logIn(backend, SECONDS.toNanos(100)));
    Support.eventually(() -> assertThat(lookups.hasQueuedThreads()).isTrue());

    backend.abortLogin();

    assertThat(login.get(20, SECONDS)).isNotNull();
  }

  private LoginFailure logIn(PhysicalConnection backend, long nanos) throws SQLException {
    Target target = Access.parse("postgresql://nobody@" + address + "/none").target();
    Properties properties = LoginProperties.of(policy, target, address, null);
    return backend.logIn(properties, null, resolver, () -> {}, nanos);
  }
}
