package io.rockpool.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.internal.pgjdbc.DriverConnection;
import io.rockpool.testkit.PostgresServer;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class ClassifierOnServerTest {
  private static final int STATEMENTS = Integer.getInteger("rockpool.statements", 1800);

  /** Also plants the seed whose first number the next reading shows. */
  private static final String SESSION =
      """
      select concat_ws('|', random(), setseed(0.25), current_user, current_setting('work_mem'),
        current_setting('default_transaction_read_only'),
        nullif(current_setting('app.x', true), ''), nullif(current_setting('local.x', true), ''),
        to_regclass('pg_temp.made'),
        (select count(*) from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()),
        (select count(*) from pg_cursors where is_holdable),
        (select count(*) from pg_prepared_statements where from_sql),
        (select count(*) from pg_listening_channels()))
      """;

  @Test
  void generatedStatementsJudgedHarmlessLeaveTheSessionUnchanged() throws SQLException {
    Statements statements = new Statements(new SplittableRandom(20270102)::nextInt);
    int harmless = 0;
    int leaks = 0;
    try (Connection connection = PostgresServer.shared().newTenant().open()) {
      assertThat(succeeds(connection, Statements.SCHEMA)).isTrue();
      session(connection);
      String fresh = session(connection);
      for (int i = 0; i < STATEMENTS; i++) {
        String sql = statements.next();
        boolean judgedHarmless = Effect.of(Classifier.judge(sql)) == Effect.NONE;
        if (succeeds(connection, sql) && judgedHarmless) {
          harmless++;
        }
        if (!session(connection).equals(fresh)) {
          assertThat(judgedHarmless).as("judged harmless: %s", sql).isFalse();
          leaks++;
          assertThat(succeeds(connection, "discard all")).isTrue();
          session(connection);
        }
      }
    }
    // Otherwise the generator, or the reading of the session, has gone blind.
    assertThat(harmless).isGreaterThan(STATEMENTS / 12);
    assertThat(leaks).isGreaterThan(STATEMENTS / 5);
  }

  @Test
  void everyHarmlessFunctionIsTheServersOwn() throws SQLException {
    PostgresServer server = PostgresServer.shared();
    Map<String, Boolean> isVolatile = new HashMap<>();
    try (Connection connection = server.admin();
        Statement statement = connection.createStatement();
        ResultSet rows =
            statement.executeQuery(
                "select proname, bool_or(provolatile = 'v') from pg_proc where oid < 16384 group by 1"
                    + " union all select word, false from pg_get_keywords()")) {
      while (rows.next()) {
        isVolatile.merge(rows.getString(1), rows.getBoolean(2), Boolean::logicalOr);
      }
    }
    if (server.majorVersion() >= 18) {
      assertThat(Vocabulary.HARMLESS_FUNCTIONS).isSubsetOf(isVolatile.keySet());
    }
    assertThat(Vocabulary.HARMLESS_FUNCTIONS)
        .filteredOn(name -> isVolatile.getOrDefault(name, false))
        .allMatch(
            name ->
                name.matches(
                    ".*(random|uuid|_size|sleep|_lsn).*|array_(sample|shuffle)"
                        + "|(curr|last)val|clock_timestamp|timeofday"
                        + "|pg_control_system|pg_is_in_recovery|pg_last_xact_replay_timestamp"));
  }

  @Test
  void noKeywordThatWeTrustCanNameAFunction() {
    String unreserved =
        PostgresServer.shared()
            .value(
                String.class,
                "select string_agg(w, ' ') from unnest('{%s}'::text[]) w"
                        .formatted(String.join(",", Vocabulary.NEVER_FUNCTIONS))
                    + " where w not in (select word from pg_get_keywords() where catcode in ('R', 'C'))");
    assertThat(unreserved).isNull();
  }

  private static boolean succeeds(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
      return true;
    } catch (SQLException e) {
      return false;
    } finally {
      new DriverConnection(connection).rollBack();
    }
  }

  private static String session(Connection connection) throws SQLException {
    try (var statement = connection.prepareStatement(SESSION);
        ResultSet row = statement.executeQuery()) {
      row.next();
      return row.getString(1);
    }
  }
}
