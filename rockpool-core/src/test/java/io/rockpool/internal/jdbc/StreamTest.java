package io.rockpool.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatObject;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.rockpool.Database;
import io.rockpool.Database.Column;
import io.rockpool.PoolRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class StreamTest extends OnOneConnection {
  /** No test could wait for its end: in the select list, the server makes the rows one by one. */
  private static final String ENDLESS = "select generate_series(1, 1e15::int8) as n";

  private static final String FAILS_LATE = "select 1 / (5000 - generate_series(1, 9000))";

  @Test
  void rowsComeInOrderWithTheirParametersBound() throws SQLException {
    String sql = "select generate_series(1, ?) as n, ? as s";
    for (int run = 0; run < 7; run++) { // The driver switches to binary after the fifth.
      assertThatObject(db.stream(sql, Stream::toList, 4500, "a"))
          .isEqualTo(db.query(sql, 4500, "a"));
    }
    assertThat(count("select 1 where false")).isZero();
  }

  @Test
  void anEarlyExitOrAnExceptionReturnsTheSameConnection() throws SQLException {
    Object pid = value("select pg_backend_pid()");
    assertThatObject(db.stream(ENDLESS, rows -> rows.skip(5000).findFirst()))
        .isEqualTo(Optional.of(Map.of("n", 5001L)));
    for (Throwable thrown :
        List.of(new IOException(), new IllegalStateException(), new StackOverflowError())) {
      assertThatThrownBy(
              () ->
                  db.stream(
                      ENDLESS,
                      rows -> {
                        rows.iterator().next();
                        if (thrown instanceof Error error) {
                          throw error;
                        }
                        throw (Exception) thrown;
                      }))
          .isSameAs(thrown);
    }
    assertFails("22012", () -> db.stream(FAILS_LATE, Stream::count));
    assertFails("42702", () -> db.stream("select 1 as a, 2 as a", Stream::count));
    assertThat(sessionsWhere("state <> 'idle' and xact_start < query_start")).isZero();
    assertThat(value("select pg_backend_pid()")).isEqualTo(pid);
  }

  @Test
  void anErrorThatTheReaderSwallowsIsStillThrown() {
    assertFails("22012", () -> db.stream(FAILS_LATE, rows -> catchThrowable(rows::toList)));
  }

  @Test
  void aWriteCommitsOnlyIfTheReaderReturns() throws SQLException {
    String sql = "insert into item select generate_series(1, 100) returning id";
    assertThatThrownBy(
            () -> db.stream(sql, rows -> rows.findFirst().orElseThrow().get("no").toString()))
        .isInstanceOf(NullPointerException.class);
    assertThat(committedItems()).isZero();
    assertThatObject(db.stream(sql, Stream::findFirst)).isEqualTo(Optional.of(Map.of("id", 1)));
    assertThat(committedItems()).isEqualTo(100);
    assertThat(count("delete from item")).isZero();
    assertThat(committedItems()).isZero();
  }

  @Test
  void inATransactionTheReaderCanRunOtherStatements() throws SQLException {
    db.begin();
    db.stream(
        ENDLESS,
        rows -> {
          Iterator<Map<String, Object>> each = rows.iterator();
          for (int i = 0; i < 20; i++) {
            db.execute("insert into item values (?)", each.next().get("n"));
          }
          return null;
        });
    assertThat(count("select * from item")).isEqualTo(20);
    assertThat(value("select count(*) from pg_cursors where name <> ''")).isEqualTo(0L);
    assertThat(committedItems()).isZero();
    db.commit();
    assertThat(committedItems()).isEqualTo(20);
  }

  @Test
  void theRowsEndWithTheReaderTheTransactionOrTheHandle() throws SQLException {
    Stream<Map<String, Object>> escaped = db.stream(ENDLESS, rows -> rows);
    assertThatThrownBy(escaped::findFirst).isInstanceOf(IllegalStateException.class);
    db.begin();
    assertFails(
        "08003",
        () ->
            db.stream(
                ENDLESS,
                rows -> {
                  db.commit();
                  return rows.count();
                }));
    assertFails("08003", () -> db.stream(ENDLESS, rows -> rows.peek(row -> db.close()).toList()));
    assertThat(pools.stats().handles()).isZero();
    try (Database next = pools.connect(tenant.url())) {
      assertThat(next.query("select 1")).hasSize(1);
    }
  }

  @Test
  void semicolonsAndCommentsAroundAStatementAreNoSecondOne() throws SQLException {
    for (String sql :
        List.of(
            "select ';'; -- done",
            "select 1;\r\n/* a; b */ ;; -- it's done?\n",
            "-- select 2;\n; select 1 -- one\n;")) {
      assertThat(count(sql)).as(sql).isOne();
      assertThat(db.query(sql)).as(sql).hasSize(1);
    }
    assertThat(count("; -- nothing")).isZero();
    assertFails("0A000", () -> count("select 1; -- and\nselect 2; -- done"));
  }

  @Test
  void rowsByPositionKeepEqualLabelsAndHaveColumnsEvenIfEmpty() throws SQLException {
    db.execute("create type mood as enum ('calm'); create table b (id serial, m mood, t text[])");
    db.execute("insert into item values (1); insert into b (t) values ('{x}')");
    String sql = "select * from item a join b on a.id = b.id where a.id = ?";
    List<Column> columns =
        List.of(
            new Column("id", "int4"),
            new Column("id", "int4"),
            new Column("m", "mood"),
            new Column("t", "_text"));

    for (int run = 0; run < 7; run++) {
      assertThat(table(sql, 1))
          .containsExactly(columns, List.of(Arrays.asList(1, 1, null, List.of("x"))));
    }
    assertThat(table(sql, 2)).containsExactly(columns, List.of());
    assertThat(table("delete from item")).containsExactly(List.of(), List.of());
    assertFails("22012", () -> table(FAILS_LATE));
  }

  private List<Object> table(String sql, Object... parameters) throws SQLException {
    return db.streamByPosition(sql, (columns, rows) -> List.of(columns, rows.toList()), parameters);
  }

  @Test
  void whatCannotBeFetchedInPortionsIsRefused() throws SQLException {
    assertFails("0A000", () -> db.stream("select 1; select 2", Stream::count));
    assertFails("2D000", () -> db.stream("commit", Stream::count));
    PoolRegistry trusting =
        registries.build(builder -> builder.trustedParameters("preferQueryMode"));
    try (Database simple = trusting.connect(tenant.jdbcUrl() + "&preferQueryMode=simple")) {
      assertFails("0A000", () -> simple.stream("select 1", Stream::count));
    }
  }

  @Test
  @Timeout(180)
  void aSmallHeapStreamsTenMillionRowsAndSurvivesErrors(@TempDir Path directory) throws Exception {
    Path output = directory.resolve("output");
    Process child =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx64m",
                "-Xss256k",
                "-XX:+UseSerialGC",
                "-Xlog:disable",
                "-cp",
                System.getProperty("java.class.path"),
                SmallHeap.class.getName(),
                tenant.url())
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    try {
      boolean passed = child.waitFor(150, TimeUnit.SECONDS) && child.exitValue() == 0;
      assertThat(passed).as("%s", Files.readString(output)).isTrue();
    } finally {
      child.destroyForcibly();
    }
    assertThat(value("select array_agg(id) from item")).isEqualTo(List.of(2));
  }

  private long count(String sql) throws SQLException {
    return db.stream(sql, Stream::count);
  }
}
