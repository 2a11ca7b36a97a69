package io.rockpool.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import io.rockpool.testkit.PgBouncer;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code statementTimeout} covers a statement whose rows are fetched in portions as a whole. */
class FetchTimeoutTest extends OnOneConnection {
  /** Each portion of a stream sleeps once, and stays under the limit. The sequence counts them. */
  private static final String SLOW =
      """
      select case when n % 2000 = 0 then nextval('naps') || pg_sleep(0.3)::text end
      from generate_series(1, 8000) n
      """;

  private PoolRegistry limited;

  @BeforeEach
  void limit() throws SQLException {
    db.close();
    limited = registries.build(it -> it.poolSize(1).statementTimeout(Duration.ofMillis(500)));
    db = limited.connect(tenant.url());
    db.execute("create sequence naps");
  }

  @Test
  void aStreamIsCancelledInTheFetchThatReachesTheLimit() throws SQLException {
    Object pid = value("select pg_backend_pid()");
    long[] seen = {0};

    assertFails("57014", () -> db.stream(SLOW, rows -> rows.peek(row -> seen[0]++).toList()));

    assertThat(seen[0]).isLessThan(4000);
    assertThat(value("select pg_backend_pid()")).isEqualTo(pid);
    assertThat((Long) value("select last_value from naps")).isLessThanOrEqualTo(2);
  }

  @Test
  void soIsAResultSetWithAFetchSize() throws SQLException {
    try (Connection connection = db.getConnection();
        Statement statement = connection.createStatement()) {
      connection.setAutoCommit(false);
      statement.setFetchSize(2000);
      ResultSet rows = statement.executeQuery(SLOW);
      int[] seen = {0};

      assertFails(
          "57014",
          () -> {
            while (rows.next()) {
              seen[0]++;
            }
          });
      assertThat(seen[0]).isEqualTo(2000);
    }
  }

  @Test
  void theLimitHoldsBehindAPooler(@TempDir Path directory) throws Exception {
    assumeTrue(PgBouncer.isInstalled(), "needs PgBouncer");
    try (PgBouncer bouncer = new PgBouncer(directory, List.of(tenant));
        Database pooled =
            limited.connect(bouncer.front(tenant, PgBouncer.Mode.TRANSACTION).url())) {
      assertFails("57014", () -> pooled.stream(SLOW, Stream::count));

      assertThat(pooled.query("select 1")).hasSize(1);
    }
  }

  @Test
  void theStatementCannotLiftItsOwnLimit() throws SQLException {
    db.begin();
    String lifting = SLOW.replace("select", "select set_config('statement_timeout', '0', true),");

    assertFails("57014", () -> db.stream(lifting, Stream::count));
  }

  @Test
  void anEarlierSetLiftsIt() throws SQLException {
    db.begin();
    db.execute("set local statement_timeout = '1min'");

    assertThat((long) db.stream(SLOW.replace("8000", "4000"), Stream::count)).isEqualTo(4000);
  }

  @Test
  void theReadersOwnTimeDoesNotCount() throws Exception {
    Database.RowsReader<Long, InterruptedException> slowReader =
        rows -> {
          Thread.sleep(600);
          return rows.count();
        };

    assertThat(db.stream("select generate_series(1, 5000)", slowReader)).isEqualTo(5000);
  }
}
