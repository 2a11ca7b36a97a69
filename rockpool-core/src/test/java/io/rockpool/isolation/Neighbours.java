package io.rockpool.isolation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.PoolRegistry;
import io.rockpool.Registries;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.net.URLEncoder;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Tenants a, b and c of one login, in an empty database, on a registry with room for one
 * connection. A target is a JDBC URL, so that the bare driver can be given the very same string.
 */
abstract class Neighbours {
  static final PostgresServer SERVER = PostgresServer.shared();
  static final List<String> NAMES = List.of("a", "b", "c");

  /** More rounds than the driver needs to prepare a statement, and the server to keep its plan. */
  static final int WARM = 20;

  /** A row for each tenant, under an honest policy. */
  static final String NOTES =
      """
      create table note as select unnest('{a,b,c}'::text[]) as owner;
      alter table note enable row level security, force row level security;
      create policy own on note using (owner = current_setting('app.tenant'));
      """;

  /** A function with an OID such as one has that was made before the counter wrapped around. */
  static final String ANCIENT =
      """
      create function ancient() returns int return 1;
      update pg_depend set objid = 4000000000 where objid = 'ancient'::regproc;
      update pg_proc set oid = 4000000000 where proname = 'ancient'""";

  private static final String EMPTY_THE_DATABASE =
      """
      do $$ declare name text; begin
        for name in select nspname from pg_namespace where nspname !~ '^(pg_|information_schema)' loop
          execute format('drop schema %%I cascade', name);
        end loop;
      end $$;
      create schema public authorization %1$s; grant usage on schema public to public;
      alter role %1$s reset all; alter database %2$s reset all""";

  /** Owns the database. */
  static final Tenant LOGIN = QuickLogins.withDatabase(SERVER);

  private static Connection superuser;

  @RegisterExtension final Registries registries = new Registries();

  PoolRegistry pools;

  /** What one borrower does, and its answer. */
  interface Request {
    String on(Connection connection) throws SQLException;
  }

  @BeforeAll
  static void connect() throws SQLException {
    superuser = SERVER.admin(LOGIN.database());
  }

  @AfterAll
  static void disconnect() throws SQLException {
    superuser.close();
  }

  @BeforeEach
  void emptyTheDatabase() throws SQLException {
    asSuperuser(EMPTY_THE_DATABASE.formatted(LOGIN.user(), LOGIN.database()));
    pools = registries.build(builder -> builder.maxConnections(1));
  }

  /** The target with these settings, each as {@code name=value}. */
  static String target(String... settings) {
    return LOGIN.jdbcUrl() + options(settings);
  }

  static String options(String... settings) {
    return settings.length == 0
        ? ""
        : "&options=" + URLEncoder.encode("-c " + String.join(" -c ", settings), UTF_8);
  }

  /** A target for each of a, b and c, whose name takes the place of the @ in the setting. */
  static List<String> targets(String setting) {
    return NAMES.stream().map(name -> target(setting.replace("@", name))).toList();
  }

  static List<String> rowTenants() {
    return targets("app.tenant=@");
  }

  static List<String> schemaTenants() {
    return targets("search_path=@,public");
  }

  /** The SQL once for each of a, b and c, whose name takes the place of the @. */
  static String forEachTenant(String sql) {
    return NAMES.stream().map(name -> sql.replace("@", name) + ";").collect(Collectors.joining());
  }

  /** Makes this many harmless functions, whose names start with the prefix. */
  static String functions(String prefix, int count) {
    return IntStream.range(0, count)
        .mapToObj(i -> "create function " + prefix + i + "() returns int stable return 1;")
        .collect(Collectors.joining());
  }

  /** Runs SQL with the login's rights as another process would, unseen by the registry. */
  static void outside(String sql) throws SQLException {
    asSuperuser("set local role " + LOGIN.user() + ";" + sql);
  }

  static void asSuperuser(String sql) throws SQLException {
    try (Statement statement = superuser.createStatement()) {
      statement.execute(sql);
    }
  }

  /** What the server tells a superuser. */
  static String observe(String sql) throws SQLException {
    return run(superuser, sql);
  }

  /** Runs the statements in auto-commit mode, and answers with the last one's rows. */
  static Request sql(String... statements) {
    return connection -> {
      String last = "";
      for (String sql : statements) {
        last = run(connection, sql);
      }
      return last;
    };
  }

  static Request transaction(String... statements) {
    return connection -> {
      connection.setAutoCommit(false);
      String last = sql(statements).on(connection);
      connection.commit();
      connection.setAutoCommit(true);
      return last;
    };
  }

  /** Returns the first result's rows, as in "a|b,c|d". */
  static String run(Connection connection, String sql) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      StringJoiner all = new StringJoiner(",");
      if (statement.execute()) {
        ResultSet rows = statement.getResultSet();
        while (rows.next()) {
          StringJoiner row = new StringJoiner("|");
          for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
            row.add(rows.getString(i));
          }
          all.merge(row);
        }
      }
      return all.toString();
    }
  }

  Connection borrow(String target) throws SQLException {
    return pools.dataSource(target).getConnection();
  }

  String pooled(String target, Request request) throws SQLException {
    try (Connection connection = borrow(target)) {
      return request.on(connection);
    }
  }

  /** The answer of the bare driver on a new connection. */
  static String fresh(String target, Request request) throws SQLException {
    try (Connection connection = DriverManager.getConnection(target)) {
      return request.on(connection);
    }
  }

  /** Serves the targets in turn until statements and plans are kept. The last is served last. */
  void warm(List<String> targets, Request request) throws SQLException {
    rounds(WARM, targets, request, Duration.ofMillis(10));
  }

  /** Serves the targets in turn, with this much time on the registry's clock after each request. */
  void rounds(int rounds, List<String> targets, Request request, Duration pause)
      throws SQLException {
    for (int round = 0; round < rounds; round++) {
      for (String target : targets) {
        pooled(target, request);
        registries.skip(pause);
      }
    }
  }

  /** Keeps the targets busy for two minutes of the registry's clock, so that it surveys again. */
  void untilTheNextSurvey(List<String> targets, Request request) throws SQLException {
    for (int step = 0; step < 12; step++) {
      rounds(2, targets, request, Duration.ZERO);
      registries.advance(Duration.ofSeconds(10));
    }
    rounds(2, targets, request, Duration.ZERO);
  }

  void assertAnswersAsFresh(List<String> targets, Request request) throws SQLException {
    assertAnswersAsFresh(targets, request, 0);
  }

  /**
   * Serves the targets in turn, from now on and with no time skipped. Each must get the answer of a
   * fresh connection, but for this many requests in all that fail instead.
   */
  void assertAnswersAsFresh(List<String> targets, Request request, int mayFail)
      throws SQLException {
    List<String> expected = new ArrayList<>();
    for (String target : targets) {
      expected.add(fresh(target, request));
    }
    List<String> wrong = new ArrayList<>();
    List<String> failures = new ArrayList<>();
    // The second half of the rounds lets each target borrow twice running.
    for (int round = 0; round < 8; round++) {
      for (int i = 0; i < targets.size(); i++) {
        for (int turn = 0; turn <= round / 4; turn++) {
          try {
            String actual = pooled(targets.get(i), request);
            if (!actual.equals(expected.get(i))) {
              wrong.add("target %d got '%s' for '%s'".formatted(i, actual, expected.get(i)));
            }
          } catch (SQLException e) {
            failures.add(e.getSQLState() + " " + e.getMessage());
          }
        }
      }
    }
    assertThat(wrong.stream().distinct()).as("%d wrong answers", wrong.size()).isEmpty();
    assertThat(failures).as("failed requests").hasSizeLessThanOrEqualTo(mayFail);
  }
}
