package io.rockpool.faults;

import static io.rockpool.Support.pid;
import static io.rockpool.Support.request;
import static io.rockpool.faults.RogueServer.authentication;
import static io.rockpool.faults.RogueServer.header;
import static io.rockpool.faults.RogueServer.message;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.Background;
import io.rockpool.PoolRegistry;
import io.rockpool.Registries;
import io.rockpool.testkit.Tenant;
import java.io.BufferedOutputStream;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;

/** A program that meets each flood in each exchange, with and without TLS. It prints each case. */
final class SmallHeap {
  static final int CASES = 2 * 3 * Flood.values().length;

  private static final int HUGE = 900_000_000;

  private SmallHeap() {}

  private enum Flood {
    NOTICES,
    NOTIFICATIONS,
    HUGE_ERROR,
    HUGE_COLUMN,
    HIDDEN_MESSAGE;

    void send(InputStream in, OutputStream out) throws Exception {
      // Hanging up after the client does spares it the wait for our exit.
      Background.run(
          () -> {
            try (in) {
              return in.transferTo(OutputStream.nullOutputStream());
            }
          });
      switch (this) {
        case NOTICES -> repeat(out, message('N', "M\0\0"));
        case NOTIFICATIONS -> repeat(out, message('A', "1234c\0\0"));
        case HUGE_ERROR -> out.write(header('E', HUGE));
        case HUGE_COLUMN ->
            out.write(
                message('D', ByteBuffer.allocate(6).putShort((short) 1).putInt(HUGE).array()));
        // pgjdbc reads the two strings of a setting, and takes what follows for the next message.
        case HIDDEN_MESSAGE ->
            out.write(
                message(
                    'S',
                    ByteBuffer.allocate(9)
                        .put(new byte[] {'a', 0, 'b', 0})
                        .put(header('E', HUGE))
                        .array()));
      }
      repeat(out, new byte[1]);
    }

    private static void repeat(OutputStream out, byte[] bytes) throws Exception {
      OutputStream buffered = new BufferedOutputStream(out);
      while (true) {
        buffered.write(bytes);
      }
    }
  }

  public static void main(String[] args) throws Exception {
    Tenant tenant = new Tenant(args[0], args[1], args[2], Integer.parseInt(args[3]));
    Registries registries = new Registries();
    for (String mode : List.of("disable", "require")) {
      for (Flood flood : Flood.values()) {
        try (RogueServer rogue = new RogueServer(tenant.port());
            PoolRegistry pools =
                registries.build(it -> it.acquireTimeout(Duration.ofSeconds(60)))) {
          String url = tenant.withPort(rogue.port()).url() + "?sslmode=" + mode;

          rogue.answerNextWith(
              (in, out) -> {
                out.write(authentication(0));
                flood.send(in, out);
              });
          assertThat(((SQLException) Faults.failure(() -> pools.connect(url))).getSQLState())
              .startsWith("08");
          System.out.println("survived a login: " + mode + " " + flood);

          int first = request(pools, url);
          registries.skip(Duration.ofSeconds(1));
          rogue.answerNextWith((in, out) -> flood.send(in, out));
          assertThat(request(pools, url)).isNotEqualTo(first);
          System.out.println("survived a validation: " + mode + " " + flood);

          int second;
          try (Connection connection = pools.dataSource(url).getConnection();
              Statement statement = connection.createStatement()) {
            second = pid(connection);
            statement.execute("set work_mem = '8MB'");
            rogue.answerNextWith((in, out) -> flood.send(in, out));
          }
          assertThat(request(pools, url)).isNotEqualTo(second);
          System.out.println("survived a reset: " + mode + " " + flood);
        }
      }
    }
  }
}
