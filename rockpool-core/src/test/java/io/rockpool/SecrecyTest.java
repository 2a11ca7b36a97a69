package io.rockpool;

import static io.rockpool.Support.request;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.sun.management.HotSpotDiagnosticMXBean;
import io.rockpool.internal.target.Source;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.postgresql.PGConnection;

class SecrecyTest {
  private static final PostgresServer server = PostgresServer.shared();

  @RegisterExtension final Registries registries = new Registries();
  @RegisterExtension final LogCapture log = new LogCapture("io.rockpool", "org.postgresql");

  private final Tenant tenant = server.newTenant();

  @Test
  void noPasswordInAnyToStringStatisticThreadNameOrMetadata() throws Exception {
    PoolRegistry pools = registries.build();
    List<Object> shown = new ArrayList<>();
    for (String url : List.of(tenant.url(), tenant.jdbcUrl())) {
      try (Database db = pools.connect(url);
          Connection connection = db.getConnection()) {
        Connection raw = (Connection) connection.unwrap(PGConnection.class);
        RegistryStats stats = pools.stats();
        shown.addAll(
            List.of(pools, db, connection, raw, stats, stats.perPool(), stats.perServer()));
        shown.addAll(List.of(pools.dataSource(url), ConnectionString.parse(url)));
        shown.addAll(List.of(connection.getMetaData().getURL(), raw.getMetaData().getURL()));
        shown.add(connection.getClientInfo());
        shown.add(pools.registry.key(pools.registry.access(new Source.Unparsed(url))));
        shown.add(Thread.getAllStackTraces().keySet());
        shown.replaceAll(String::valueOf);
      }
    }

    assertThat(shown.toString()).contains(tenant.user()).doesNotContain(tenant.password());
  }

  @Test
  void noPasswordInAnyExceptionChainOrLogAtAnyLevel() throws Exception {
    PoolRegistry pools =
        registries.build(it -> it.maxPools(1).poolWarningThreshold(1).allowedHosts("127.0.0.1"));
    String wrong = "Wrong-" + tenant.password();
    List<String> failing =
        new ArrayList<>(
            List.of(
                tenant.withPassword(wrong).url(),
                tenant.withPassword(wrong).jdbcUrl(),
                tenant.withDatabase("missing").url(),
                tenant.withPort(PostgresServer.freePort()).jdbcUrl(),
                tenant.url() + "?sslmode=require",
                tenant.url() + "?options=-c%20nonsense%3D1",
                tenant.url() + "?target_session_attrs=standby",
                tenant.url() + "?sslmod=require",
                tenant.url().replace("127.0.0.1", "localhost"),
                "jdbc:" + tenant.url().replace("postgres:", "postgresql:")));
    StringWriter traces = new StringWriter();
    for (String url : failing) {
      record(traces, catchThrowable(() -> pools.connect(url)));
    }
    try (Database db = pools.connect(tenant.url());
        Connection held = db.getConnection()) {
      record(traces, catchThrowable(() -> pools.connect(failing.get(0))));
      record(traces, catchThrowable(() -> pools.drain(tenant.url(), Duration.ZERO)));
      registries.advance(Duration.ofMinutes(6));
      server.terminate(tenant);
      record(traces, catchThrowable(() -> Support.pid(held)));
    }

    assertThat(traces.toString()).contains(tenant.user()).doesNotContain(tenant.password());
    assertThat(log.containing("StartupPacket")).as("pgjdbc's finest level").isNotEmpty();
    assertThat(log.containing("leakWarningAfter")).isNotEmpty();
    assertThat(log.containing(tenant.password())).isEmpty();
  }

  private static void record(StringWriter traces, Throwable failure) {
    assertThat(failure).isInstanceOf(SQLException.class);
    failure.printStackTrace(new PrintWriter(traces));
  }

  @Test
  void aLiveHeapDumpHoldsNoPasswordOnceHandlesAreClosed(@TempDir Path directory) throws Exception {
    // The test itself keeps only the upper-case forms.
    String password = "HEAP-DUMP-PASSWORD-7Q2X";
    String keyPassword = "HEAP-DUMP-KEY-PASSWORD-3V8N";
    String control = "HEAP-DUMP-CONTROL-5K1M";
    server.execute(
        "do $$ begin execute format('alter role %s password %%L', lower('%s')); end $$"
            .formatted(tenant.user(), password));
    PoolRegistry pools = registries.build();
    List<Object> kept = useInEveryWay(pools, password, keyPassword);
    kept.add(lower(control));

    // The JDK's key derivation leaves a copy that its cleaner wipes after one collection.
    Support.eventually(
        () -> {
          System.gc();
          assertThat(foundInDump(directory, control, password, keyPassword))
              .containsExactly(control);
        });
    assertThat(kept).hasSize(3);
    assertThat(server.sessions(tenant)).isEqualTo(3);
  }

  /** Returns closed objects, which an application may well keep. */
  private List<Object> useInEveryWay(PoolRegistry pools, String password, String keyPassword)
      throws SQLException {
    Tenant secret = tenant.withPassword(lower(password));
    request(pools, secret.jdbcUrl() + "&sslpassword=" + lower(keyPassword));
    pools.dataSource(secret.url()).getConnection().close();
    pools.routing(secret::url).getConnection().close();
    ConnectionString withToken =
        ConnectionString.parse(tenant.url()).withPasswordSupplier("id", secret::password);
    pools.connect(withToken).close();
    assertThatException()
        .isThrownBy(() -> pools.connect(secret.withPort(PostgresServer.freePort()).url()));
    assertThatException().isThrownBy(() -> pools.connect(secret.withDatabase("missing").url()));
    try (Database db = pools.connect(secret.url());
        Connection connection = db.getConnection()) {
      return new ArrayList<>(List.of(db, connection));
    }
  }

  private static List<String> foundInDump(Path directory, String... upperCase) throws Exception {
    Path file = directory.resolve("live.hprof");
    ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
        .dumpHeap(file.toString(), true);
    String dump = Files.readString(file, ISO_8859_1);
    Files.delete(file);
    List<String> found = new ArrayList<>();
    for (String text : upperCase) {
      String asChars = new String(lower(text).getBytes(UTF_16BE), ISO_8859_1);
      if (dump.contains(lower(text)) || dump.contains(asChars)) {
        found.add(text);
      }
    }
    return found;
  }

  private static String lower(String text) {
    return text.toLowerCase(Locale.ROOT);
  }
}
