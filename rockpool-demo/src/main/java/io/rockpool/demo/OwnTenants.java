package io.rockpool.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rockpool.ConnectionString;
import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import io.rockpool.testkit.SessionSampler;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;

/** The user's own connection strings. Messages name a string by its place, never by its text. */
final class OwnTenants {
  static final String QUERY =
      """
      select format('role %s in database %s, schema %s',
        current_user, current_database(), coalesce(current_schema(), 'none')) as answer
      """;

  private static final int MAX_FILE_BYTES = 1 << 20;
  private static final int MAX_SERVERS = 50;

  private record Given(String place, String text, ConnectionString parsed) {
    static Given parse(String place, String text) {
      try {
        return new Given(place, text, ConnectionString.parse(text));
      } catch (SQLException e) {
        throw refused(place, e);
      }
    }
  }

  private OwnTenants() {}

  static Tenants open(Options options, InputStream stdin, PrintStream out) {
    List<Given> strings = read(options, stdin);
    Map<Object, Given> servers = new LinkedHashMap<>();
    strings.forEach(given -> servers.putIfAbsent(given.parsed.hosts(), given));
    if (strings.size() > Options.MAX_TENANTS || servers.size() > MAX_SERVERS) {
      throw new CannotStart(
          "The demo takes up to %,d strings on %d servers."
              .formatted(Options.MAX_TENANTS, MAX_SERVERS));
    }

    List<Tenants.Entry> entries = new ArrayList<>();
    for (Given given : strings) {
      Tenants.Entry entry =
          new Tenants.Entry(
              String.valueOf(entries.size() + 1), "of yours", given.text, identify(given));
      entries.add(entry);
      out.printf("Tenant %s is %s%n", entry.name(), entry.answer());
    }

    // Each pool gets an application name, by which a server tells our sessions from all others.
    String prefix = "rockpool-demo-" + UUID.randomUUID() + "-";
    AtomicLong serial = new AtomicLong();
    PoolRegistry.Builder registry =
        builder()
            .perTarget(
                (target, settings) ->
                    settings.driverProperty("ApplicationName", prefix + serial.incrementAndGet()));
    PoolRegistry watchers = builder().leakWarningAfter(Duration.ofDays(2)).build();
    List<SessionSampler> samplers =
        servers.values().stream().map(given -> watch(watchers, given, prefix)).toList();
    return new Tenants(
        entries, QUERY, registry, samplers, SessionSampler::peakPerRole, watchers::close);
  }

  private static SessionSampler watch(PoolRegistry watchers, Given server, String prefix) {
    try {
      return SessionSampler.ofApplications(
          () -> watchers.dataSource(server.parsed).getConnection(), prefix, Duration.ofMillis(200));
    } catch (IllegalStateException e) {
      throw new CannotStart(server.place + " cannot read pg_stat_activity: " + e.getMessage());
    }
  }

  /** Only the variables that decide which strings are allowed. The options set the bounds. */
  private static PoolRegistry.Builder builder() {
    Map<String, String> policy = new HashMap<>(System.getenv());
    policy
        .keySet()
        .retainAll(
            List.of(
                "ROCKPOOL_ALLOWED_HOSTS",
                "ROCKPOOL_TRUSTED_PARAMETERS",
                "ROCKPOOL_AMBIENT_CREDENTIALS"));
    try {
      return PoolRegistry.builder().environment(policy);
    } catch (IllegalArgumentException e) {
      throw new CannotStart(String.valueOf(e.getMessage()));
    }
  }

  /**
   * Who the server says this string is, which behind a pooler need not be what the string says. A
   * registry with one target has no other tenant to confuse it with.
   */
  private static String identify(Given given) {
    try (PoolRegistry alone = builder().build();
        Database db = alone.connect(given.parsed)) {
      return Service.answer(db, QUERY);
    } catch (SQLException e) {
      throw refused(given.place, e);
    }
  }

  private static CannotStart refused(String place, SQLException e) {
    return new CannotStart(place + ": " + Service.describe(e));
  }

  private static List<Given> read(Options options, InputStream stdin) {
    List<Given> strings = new ArrayList<>();
    for (String text : options.strings) {
      if (options.strings.size() > 1 && text.matches("\\w+=\\S*")) {
        throw new CannotStart("Put each keyword=value string in quotes, as one argument.");
      }
      strings.add(Given.parse("String " + (strings.size() + 1), text));
    }
    if (options.file != null) {
      List<String> lines = read(options.file, stdin).lines().map(String::strip).toList();
      for (int i = 0; i < lines.size(); i++) {
        if (!lines.get(i).isEmpty() && !lines.get(i).startsWith("#")) {
          strings.add(Given.parse("Line " + (i + 1), lines.get(i)));
        }
      }
    }
    if (strings.isEmpty()) {
      throw new CannotStart("--file holds no connection string.");
    }
    return strings;
  }

  private static String read(Path file, InputStream stdin) {
    try (InputStream in = file.toString().equals("-") ? stdin : Files.newInputStream(file)) {
      byte[] bytes = in.readNBytes(MAX_FILE_BYTES + 1);
      if (bytes.length > MAX_FILE_BYTES) {
        throw new CannotStart("--file is over 1 MiB.");
      }
      return new String(bytes, UTF_8).replaceFirst("^\\uFEFF", "");
    } catch (IOException e) {
      // The exception would name the file, and that may be a connection string given by mistake.
      throw new CannotStart(
          Files.exists(file) ? "--file cannot be read." : "--file names no existing file.");
    }
  }
}
