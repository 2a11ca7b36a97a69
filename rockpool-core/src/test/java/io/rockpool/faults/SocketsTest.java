package io.rockpool.faults;

import static jdk.net.ExtendedSocketOptions.TCP_KEEPCOUNT;
import static jdk.net.ExtendedSocketOptions.TCP_KEEPIDLE;
import static jdk.net.ExtendedSocketOptions.TCP_KEEPINTERVAL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.Support;
import io.rockpool.internal.pgjdbc.PhysicalConnection;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.Tenant;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.postgresql.ssl.NonValidatingFactory;

/** The options and deadlines of a physical connection's socket. */
@Timeout(60)
class SocketsTest {
  private static final PostgresServer server = PostgresServer.shared();
  private static final Duration LONG = Duration.ofSeconds(20);

  private final Tenant tenant = server.newTenant();
  private final Logins logins = new Logins(tenant);

  /** Remembers its latest socket. */
  public static final class Recorder extends NonValidatingFactory {
    static volatile Socket latest;

    public Recorder() throws GeneralSecurityException {
      super("");
    }

    @Override
    public Socket createSocket() {
      latest = new Socket();
      return latest;
    }
  }

  /**
   * Its sockets can fail as the JDK's do when the stack overflows just as a read takes its lock:
   * the lock stays taken.
   */
  public static final class Overflowing extends NonValidatingFactory {
    static volatile boolean overflows;

    public Overflowing() throws GeneralSecurityException {
      super("");
    }

    @Override
    public Socket createSocket() {
      Lock lock = new ReentrantLock();
      return new Socket() {
        @Override
        public InputStream getInputStream() throws IOException {
          return new FilterInputStream(super.getInputStream()) {
            @Override
            @SuppressWarnings("LockNotBeforeTry") // that is the fault
            public int read(byte[] into, int offset, int length) throws IOException {
              lock.lock();
              if (overflows) {
                overflows = false;
                throw new StackOverflowError();
              }
              try {
                return in.read(into, offset, length);
              } finally {
                lock.unlock();
              }
            }
          };
        }
      };
    }
  }

  @AfterEach
  void close() {
    logins.close();
  }

  @Test
  void keepalivesNoticeAVanishedHostWithinTwoMinutesByDefault() throws Exception {
    assertThat(keepalives(Map.of())).containsExactly(true, 60, 10, 6);
  }

  @Test
  void keepalivesFollowTheirParametersAndZeroIsTheSystemsDefault() throws Exception {
    try (Socket untouched = new Socket()) {
      assertThat(
              keepalives(
                  Map.of(
                      "keepalives_idle",
                      "7",
                      "keepalives_interval",
                      "0",
                      "keepalives_count",
                      "2",
                      "tcpKeepAlive",
                      "false")))
          .containsExactly(false, 7, untouched.getOption(TCP_KEEPINTERVAL), 2);
    }
  }

  @Test
  void anExchangeWhoseWriteIsStuckEndsAtItsDeadline() throws Exception {
    try (Relay relay = Relay.to(server)) {
      PhysicalConnection connection = logins.to(Tenant.HOST, relay.port());
      assertThat(logins.logIn(connection, LONG, Map.of("sendBufferSize", "8192"))).isNull();
      String large = "select '" + "x".repeat(16_000_000) + "'";
      relay.freeze();

      Faults.failureOf(
          Support.inThread(
              () ->
                  connection.within(
                      300_000_000,
                      () -> connection.driver().jdbc().createStatement().execute(large))));

      assertThat(connection.timedOut()).isTrue();
      assertThat(connection.isOpen()).isFalse();
    }
  }

  @Test
  void anotherThreadCanCloseASocketWhoseLockAStackOverflowLeftTaken() throws Exception {
    PhysicalConnection connection = logins.to(Tenant.HOST, server.port());
    Map<String, String> parameters = Map.of("socketFactory", Overflowing.class.getName());
    assertThat(logins.logIn(connection, LONG, parameters)).isNull();
    Overflowing.overflows = true;
    assertThatThrownBy(() -> connection.driver().run("select 1"))
        .isInstanceOf(StackOverflowError.class);

    Support.inThread(
            () -> {
              PhysicalConnection.close(List.of(connection), PhysicalConnection.CloseMode.BUSY);
              return null;
            })
        .get(10, TimeUnit.SECONDS);

    assertThat(server.sessions(List.of(tenant))).isZero();
  }

  private List<Object> keepalives(Map<String, String> parameters) throws Exception {
    Map<String, String> all = new HashMap<>(parameters);
    all.put("socketFactory", Recorder.class.getName());
    assertThat(logins.logIn(logins.to(Tenant.HOST, server.port()), LONG, all)).isNull();
    Socket socket = Recorder.latest;
    return List.of(
        socket.getKeepAlive(),
        socket.getOption(TCP_KEEPIDLE),
        socket.getOption(TCP_KEEPINTERVAL),
        socket.getOption(TCP_KEEPCOUNT));
  }
}
