package io.rockpool.fleet;

import static io.rockpool.faults.RogueServer.authentication;
import static io.rockpool.faults.RogueServer.header;
import static io.rockpool.faults.RogueServer.message;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.rockpool.PoolRegistry;
import io.rockpool.faults.RogueServer;
import io.rockpool.faults.RogueServer.Script;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.Tenant;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * Tenants who never get in, because of their own server or its name. Each must be told so in time,
 * and none excuses an error of anybody else's. A method returns false if its tenant did not get as
 * far as the fault, because the registry was full.
 */
final class Strangers {
  /** Twice the acquire timeout would do, were the machine not so busy. */
  private static final Duration PATIENCE = Duration.ofSeconds(20);

  private static final String PASSWORD = "overheard";
  private static final Set<String> NOT_THAT_FAR = Set.of("HYT00", "53400");

  private static final AtomicInteger hung = new AtomicInteger();

  private final PoolRegistry pools;
  private final Tenant stranger;

  Strangers(Estate estate, PoolRegistry pools) {
    this.pools = pools;
    stranger =
        new Tenant("stranger", PASSWORD, PostgresServer.COMMON_DATABASE, estate.server.port());
  }

  boolean silentHost() {
    try (Relay silent = Relay.to(stranger.port())) {
      silent.stall();
      fails(stranger.via(silent).url(), "08001");
      return silent.accepted() > 0;
    }
  }

  boolean endlessNotices() throws IOException {
    byte[] notice = message('N', "M" + "x".repeat(1000) + "\0\0");
    return meet(
        stranger,
        "08001",
        (in, out) -> {
          out.write(authentication(0));
          while (true) {
            out.write(notice);
          }
        });
  }

  boolean hugeMessage() throws IOException {
    return meet(
        stranger,
        "08001",
        (in, out) -> {
          out.write(authentication(0));
          out.write(header('E', 900_000_000));
        });
  }

  /** Asks for a long password again and again, and reads none of the answers. */
  boolean deafServer() throws IOException {
    return meet(
        stranger.withPassword(PASSWORD.repeat(1500)),
        "08001",
        (in, out) -> {
          for (int i = 0; i < 5000; i++) {
            out.write(authentication(3));
          }
        });
  }

  boolean echoedPassword() throws IOException {
    return meet(
        stranger,
        "28P01",
        (in, out) -> {
          out.write(authentication(3));
          in.readNBytes(5 + PASSWORD.length() + 1);
          out.write(message('E', "SFATAL\0C28P01\0Mnot " + PASSWORD + "\0\0"));
          out.close();
        });
  }

  boolean hangingName() {
    int before = hung.get();
    fails(stranger.url().replace(Tenant.HOST, "hangs" + before + ".test"), "08001");
    return hung.get() > before;
  }

  /** The registry's resolver, which asks no name server. A lookup outlasts the acquire timeout. */
  static InetAddress[] addressesOf(String name) throws UnknownHostException {
    if (name.equals(Tenant.HOST)) {
      return InetAddress.getAllByName(name);
    }
    hung.incrementAndGet();
    LockSupport.parkNanos(Duration.ofMillis(2500).toNanos());
    throw new UnknownHostException(name);
  }

  private boolean meet(Tenant tenant, String state, Script script) throws IOException {
    AtomicBoolean met = new AtomicBoolean();
    try (RogueServer rogue = new RogueServer(stranger.port())) {
      rogue.answerNextWith(
          new Script() {
            @Override
            public void run(InputStream in, OutputStream out) throws Exception {
              met.set(true);
              rogue.answerNextWith(this); // or a second attempt would reach the real server
              script.run(in, out);
            }
          });
      fails(tenant.withPort(rogue.port()).url() + "?sslmode=disable", state);
    }
    return met.get();
  }

  private void fails(String url, String state) {
    long start = System.nanoTime();
    SQLException error = catchThrowableOfType(SQLException.class, () -> pools.connect(url).close());
    assertThat((Throwable) error).as("a stranger's error").isNotNull();
    assertThat(Duration.ofNanos(System.nanoTime() - start))
        .as("a stranger's wait")
        .isLessThan(PATIENCE);
    StringWriter trace = new StringWriter();
    error.printStackTrace(new PrintWriter(trace));
    assertThat(trace.toString()).doesNotContain(PASSWORD);
    // A login can meet its deadline before its fault, after a long wait for room.
    if (!NOT_THAT_FAR.contains(error.getSQLState())) {
      assertThat(error.getSQLState()).as(trace.toString()).isIn(state, "08001");
    }
  }
}
