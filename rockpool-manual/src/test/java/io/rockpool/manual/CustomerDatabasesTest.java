package io.rockpool.manual;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.rockpool.ConnectionReport;
import io.rockpool.Database;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the very class of {@code docs/how-to/customer-databases.md}, with loopback allowed. */
public class CustomerDatabasesTest {
  private static final PostgresServer SERVER = PostgresServer.shared();
  private static final Tenant CUSTOMER = SERVER.newTenant();

  @AutoClose private static BackEnd backEnd;

  /** The page's class, which exists only once it is compiled. */
  public interface BackEnd extends AutoCloseable {
    ConnectionReport test(String host) throws SQLException;

    Database open() throws SQLException;

    String preview(Database db, String sql) throws SQLException;

    @Override
    void close();
  }

  private static final String ADAPTER =
      """
      CustomerDatabases page = new CustomerDatabases();
      CustomerDatabases.Form form(String host) {
        return new CustomerDatabases.Form(host, %d, "%s", "%s", "%s", null, null);
      }
      public Object run() {
        // The snippet's class loader is closed after this, so its classes are loaded now.
        CustomerDatabases.class.getDeclaredClasses();
        return new io.rockpool.manual.CustomerDatabasesTest.BackEnd() {
          public ConnectionReport test(String host) throws SQLException {
            return page.test(form(host));
          }
          public Database open() throws SQLException { return page.open(form("127.0.0.1")); }
          public String preview(Database db, String sql) throws SQLException {
            return CustomerDatabases.preview(db, sql).toString();
          }
          public void close() { page.close(); }
        };
      }
      """;

  @BeforeAll
  static void compile(@TempDir Path classes) throws Exception {
    Snippet page =
        Page.read(Page.ROOT.resolve("docs/how-to/customer-databases.md")).snippets().get(0);
    String code =
        page.code().replace(".publicHostsOnly()", "")
            + ADAPTER.formatted(
                CUSTOMER.port(), CUSTOMER.database(), CUSTOMER.user(), CUSTOMER.password());
    backEnd =
        (BackEnd)
            new Snippet(page.page(), page.heading(), page.firstLine(), code).run(classes, it -> {});
    try (Database db = backEnd.open()) {
      db.execute("create table a as select 1 as id; create table b as select 1 as id, null as x");
    }
  }

  @Test
  void aFormIsTestedEvenIfItMakesNoString() throws SQLException {
    assertThat(backEnd.test(" 127.0.0.1 ")).isInstanceOf(ConnectionReport.Success.class);
    assertThat(backEnd.test("127.0.0.1:5432"))
        .hasFieldOrPropertyWithValue("reason", ConnectionReport.Reason.MALFORMED);
  }

  @Test
  void aPreviewShowsAJoinAndCutsLongValues() throws SQLException {
    assertThat(preview("select * from a join b on a.id = b.id; -- done"))
        .contains("Column[name=id, type=int4], Column[name=id, type=int4]", "[[1, 1, null]]");
    assertThat(preview("select repeat('x', 1000)")).contains("[[" + "x".repeat(200) + "]]");
  }

  @Test
  void aPreviewChangesNothing() throws SQLException {
    for (String sql :
        new String[] {
          "delete from a",
          "with gone as (delete from a returning id) select * from gone",
          "set transaction read write; delete from a",
          "commit; delete from a",
          "do $$ begin commit; delete from a; end $$"
        }) {
      assertThatThrownBy(() -> preview(sql)).as(sql).isInstanceOf(SQLException.class);
    }
    assertThat(preview("select * from a")).contains("[[1]]");
  }

  @Test
  void aPortionThatIsTooLargeFails() {
    String wideAfterNarrow =
        "select repeat('x', case when n > 8 then 1000000 else 1 end) from generate_series(1, 99) n";

    assertThatThrownBy(() -> preview(wideAfterNarrow)).hasMessageContaining("maxResultBuffer");
  }

  @Test
  void closingTheHandleCancelsAPreviewInALaterFetch() throws Exception {
    String sleeping =
        "select count(*) from pg_stat_activity where wait_event = 'PgSleep' and usename = '%s'"
            .formatted(CUSTOMER.user());
    Database db = backEnd.open();
    FutureTask<String> running =
        new FutureTask<>(
            () ->
                backEnd.preview(
                    db,
                    "select case when n = 50 then pg_sleep(25) end from generate_series(1, 99) n"));
    new Thread(running).start();
    await().until(() -> SERVER.value(Long.class, sleeping) == 1);

    db.close();

    assertThatThrownBy(() -> running.get(10, SECONDS)).hasCauseInstanceOf(SQLException.class);
    await().until(() -> SERVER.value(Long.class, sleeping) == 0);
  }

  private static String preview(String sql) throws SQLException {
    return backEnd.preview(backEnd.open(), sql);
  }
}
