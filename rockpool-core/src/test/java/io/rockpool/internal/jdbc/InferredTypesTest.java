package io.rockpool.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.rockpool.Database;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.sql.Types;
import java.util.List;
import java.util.concurrent.Future;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A statement is warmed, another session changes a column's type, and the statement runs again. */
class InferredTypesTest extends OnOneConnection {
  private static final int WARM = 8;

  private interface Action {
    void run() throws SQLException;
  }

  private interface Binder {
    void bind(PreparedStatement statement) throws SQLException;
  }

  private void outside(String sql) throws SQLException {
    try (Connection other = tenant.open()) {
      run(other, sql);
    }
  }

  private void warmThenMigrate(String from, String to, Action action) throws SQLException {
    outside("drop table if exists t; create table t (id int, v " + from + ")");
    for (int i = 0; i < WARM; i++) {
      action.run();
    }
    outside("truncate t; alter table t alter v type " + to + " using null");
  }

  private void assertStores(String expected, String from, String to, Action insert)
      throws SQLException {
    warmThenMigrate(from, to, insert);
    insert.run();
    assertThat(value("select distinct v::text from t"))
        .as("%s to %s", from, to)
        .isEqualTo(expected);
  }

  private Action insert(Object value) {
    return () -> db.execute("insert into t (v) values (?)", value);
  }

  private static Action jdbcInsert(Database into, Binder binder) {
    return () -> {
      try (Connection connection = into.getConnection();
          PreparedStatement statement =
              connection.prepareStatement("insert into t (v) values (?)")) {
        binder.bind(statement);
        statement.execute();
      }
    };
  }

  @Test
  void noMigrationChangesAValueThatDatabaseStores() throws SQLException {
    assertStores("01067", "int", "text", insert("01067"));
    assertStores("a ", "char(2)", "text", insert("a "));
    assertStores("1067", "text", "int", insert("01067"));
    assertStores("{01067}", "int[]", "text[]", insert(List.of("01067")));
    assertStores(null, "int", "uuid", insert(null));
    assertStores("1.5", "int", "numeric", insert(1.5));
    assertStores(
        "01067",
        "int",
        "text",
        () -> db.execute("select 1; insert into t values (?, ?)", 1, "01067"));
  }

  @Test
  void aMigrationThatTheInsertWaitsForDoesNotChangeItsValue() throws Exception {
    warmThenMigrate("int", "int", insert("01067"));
    try (Connection other = tenant.open()) {
      run(other, "begin; alter table t alter v type text");
      Future<Integer> waiting =
          inAnotherThread(() -> db.execute("insert into t (v) values (?)", "01067"));
      awaitSessions(1, "wait_event_type = 'Lock'");
      run(other, "commit");
      assertThat(waiting.get()).isOne();
    }
    assertThat(value("select v from t")).isEqualTo("01067");
  }

  @Test
  void noMigrationChangesAValueThatJdbcStores() throws SQLException {
    Timestamp evening = Timestamp.valueOf("2024-01-01 17:45:00");
    assertStores("01067", "int", "text", jdbcInsert(db, s -> s.setObject(1, "01067", Types.OTHER)));
    assertStores(
        "2024-01-01 17:45:00",
        "date",
        "timestamp",
        jdbcInsert(db, s -> s.setTimestamp(1, evening)));
    assertStores(null, "int", "uuid", jdbcInsert(db, s -> s.setNull(1, Types.OTHER)));
    assertStores(
        "01067",
        "int",
        "text",
        jdbcInsert(
            db,
            s -> {
              s.setObject(1, "01067", Types.OTHER);
              s.getMetaData(); // This makes the driver copy the inferred types into the parameters.
            }));
    try (Database untyped = pools.connect(tenant.jdbcUrl() + "&stringtype=unspecified")) {
      assertStores("01067", "int", "text", jdbcInsert(untyped, s -> s.setString(1, "01067")));
    }
  }

  @ParameterizedTest
  @CsvSource({"true,false", "false,false", "false,true"})
  void noMigrationChangesAValueInABatch(boolean autoCommit, boolean rewrite) throws SQLException {
    try (Database batches = pools.connect(tenant.jdbcUrl() + "&reWriteBatchedInserts=" + rewrite)) {
      assertStores(
          "01067",
          "int",
          "text",
          () -> {
            try (Connection connection = batches.getConnection();
                PreparedStatement statement =
                    connection.prepareStatement("insert into t (v) values (?)")) {
              connection.setAutoCommit(autoCommit);
              for (int i = 0; i < 4; i++) {
                statement.setObject(1, "01067", Types.OTHER);
                statement.addBatch();
              }
              statement.clearParameters();
              statement.executeBatch();
              connection.setAutoCommit(true);
            }
          });
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "select id from t where v = ?",
        "select * from t where v = ?",
        "select t.v from t where t.v in (?)"
      })
  void aLookupFindsWhatAFreshConnectionWould(String sql) throws SQLException {
    assertFinds(sql, "date", "timestamp", "2024-01-01 17:45", "2024-01-01 17:45");
    assertFinds(sql, "int", "text", "1", "kelp");
    assertFinds(sql, "int", "text", "1", "01067");
    assertFinds(sql, "text", "int", "1", "1");
    assertFinds(sql, "text", "char(3)", "a", "a ");
  }

  private void assertFinds(String sql, String from, String to, String before, String after)
      throws SQLException {
    warmThenMigrate(from, to, () -> db.query(sql, before));
    outside("insert into t values (1, '" + after + "')");
    assertThat(db.query(sql, after)).as("%s to %s", from, to).hasSize(1);
  }

  @Test
  void aJdbcLookupFailsAtMostOnceAfterAMigration() throws SQLException {
    Action lookUp =
        () -> {
          try (Connection connection = db.getConnection();
              PreparedStatement statement =
                  connection.prepareStatement("select * from t where v = ?")) {
            statement.setObject(1, "1", Types.OTHER);
            statement.execute();
          }
        };
    warmThenMigrate("int", "text", lookUp);
    assertThat(catchThrowable(lookUp::run))
        .satisfiesAnyOf(
            failure -> assertThat(failure).isNull(),
            failure -> assertThat(failure).hasMessageContaining("text = integer"));
    assertThatCode(lookUp::run).doesNotThrowAnyException();
  }

  @Test
  void statementsWhoseTypesCannotGoStaleStayPrepared() throws SQLException {
    outside("create table t (id int, v text)");
    db.begin();
    for (int i = 0; i < WARM; i++) {
      db.query("select * from t where v = ?", "a");
      db.query("select id from t where v = ?", "a");
      db.execute("insert into t values (?, ?::text)", 1, "a");
    }
    // A statement that names this view itself would have the prepared ones dropped first.
    String prepared = "select statement from pg_prepared_statements where statement like ''% t %''";
    assertThat(
            value(
                "select xpath('//statement/text()', query_to_xml('%s', false, false, ''))::text[]"
                    .formatted(prepared)))
        .asInstanceOf(InstanceOfAssertFactories.LIST)
        .containsExactlyInAnyOrder(
            "select * from t where v = $1", "insert into t values ($1, $2::text)");
  }
}
