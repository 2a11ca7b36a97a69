package io.rockpool.faults;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.Support;
import io.rockpool.postgres.Backend;
import io.rockpool.postgres.LoginFailure;
import io.rockpool.postgres.Resolver;
import io.rockpool.target.Access;
import io.rockpool.target.Address;
import io.rockpool.target.Policy;
import io.rockpool.target.Target;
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
          LoginFailure failure = logIn(new Backend(address), MILLISECONDS.toNanos(100));
          assertThat(failure.kind()).isEqualTo(LoginFailure.Kind.SILENT);
        });

    Support.eventually(() -> assertThat(lookups.getQueueLength()).isEqualTo(1));
  }

  @Test
  void aLoginThatWaitsForALookupCanBeAborted() throws Exception {
    Backend backend = new Backend(address);
    Future<LoginFailure> login = Support.inThread(() -> logIn(backend, SECONDS.toNanos(100)));
    Support.eventually(() -> assertThat(lookups.hasQueuedThreads()).isTrue());

    backend.abortLogin();

    assertThat(login.get(20, SECONDS)).isNotNull();
  }

  private LoginFailure logIn(Backend backend, long nanos) throws SQLException {
    Target target = Access.parse("postgresql://nobody@" + address + "/none").target();
    Properties properties = policy.driverProperties(target, address, null);
    return backend.logIn(properties, null, resolver, () -> {}, nanos);
  }
}
