package io.rockpool.faults;

import static io.rockpool.Support.eventually;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.Background;
import io.rockpool.Support;
import io.rockpool.internal.pgjdbc.LoginFailure;
import io.rockpool.internal.pgjdbc.PhysicalConnection;
import io.rockpool.testkit.PostgresServer;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class NameLookupTest {
  private static final PostgresServer server = PostgresServer.shared();
  private static final Duration SHORT = Duration.ofMillis(100);
  private static final Duration LONG = Duration.ofSeconds(20);

  private final Logins logins = new Logins(server.newTenant());

  @AfterEach
  void close() {
    logins.close();
  }

  @Test
  void aLookupThatHangsFailsEachLoginByItsDeadlineAndTakesOneThread() throws Exception {
    Support.inThreads(
        5,
        i ->
            assertThat(logins.logIn("hangs.test", SHORT).kind())
                .isEqualTo(LoginFailure.Kind.SILENT));

    eventually(() -> assertThat(logins.names.hanging()).isEqualTo(1));
  }

  @Test
  void aLoginThatWaitsForALookupCanBeAborted() throws Exception {
    PhysicalConnection connection = logins.to("hangs.test", server.port());
    Future<LoginFailure> login =
        Support.inThread(() -> logins.logIn(connection, Duration.ofSeconds(100), Map.of()));
    eventually(() -> assertThat(logins.names.hanging()).isEqualTo(1));

    connection.abortLogin();

    assertThat(login.get(20, SECONDS)).isNotNull();
  }

  @Test
  void aHundredNamesThatHangBlockNoOtherName() throws Exception {
    hang(100);

    assertThat(logins.logIn("new.test", LONG)).isNull();
  }

  @Test
  void lookupsAreLimitedButANameThatResolvedBeforeStillGetsOne() throws Exception {
    assertThat(logins.logIn("familiar.test", LONG)).isNull();
    hang(256);

    assertThat(logins.logIn("hangs-too.test", SHORT).kind()).isEqualTo(LoginFailure.Kind.SILENT);

    assertThat(logins.names.hanging()).isEqualTo(256);
    assertThat(logins.logIn("familiar.test", LONG)).isNull();
  }

  @Test
  void anUnknownNameIsUnreachable() throws Exception {
    assertThat(logins.logIn("unknown.test", LONG).kind()).isEqualTo(LoginFailure.Kind.UNREACHABLE);
  }

  private void hang(int names) {
    for (int i = 0; i < names; i++) {
      String name = "hangs" + i + ".test";
      Background.run(() -> logins.logIn(name, LONG));
    }
    eventually(() -> assertThat(logins.names.hanging()).isEqualTo(names));
  }
}
