package io.rockpool.isolation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;

/** A borrower's first statement runs exactly once when the reset before it has to be sent again. */
class GuardTest extends Neighbours {
  private static final String INSERT = "insert into stamp (body) values (?)";
  private static final String ME =
      """
      create or replace function me() returns text %s language plpgsql
        as $$ begin return current_setting('app.tenant'); end $$;""";

  /** Writes rows whose bodies have this many characters in all. */
  private record Write(int characters, Request request) {}

  @BeforeEach
  void createStamp() throws SQLException {
    outside(ME.formatted("stable") + "create table stamp (owner text default me(), body text)");
    pools = registries.build(it -> it.maxConnections(1).trustedParameters("preferQueryMode"));
  }

  static List<Arguments> firstStatements() {
    List<Named<Write>> writes =
        List.of(
            named("a short statement", new Write(9, c -> insert(c, 1, 9))),
            named("a statement of over 64 KiB", new Write(200_000, c -> insert(c, 1, 200_000))),
            named("a batch", new Write(27, c -> insert(c, 3, 9))),
            named("a batch of over 64 KiB", new Write(150_000, c -> insert(c, 500, 300))),
            named("a statement that closes others", new Write(9, GuardTest::insertAfterClosing)),
            named("a COPY", new Write(100_000, GuardTest::copy)));
    List<Arguments> all = new ArrayList<>();
    for (Named<Write> write : writes) {
      all.add(arguments(write, "", true));
      all.add(arguments(write, "", false));
      all.add(arguments(write, "&autosave=always", false));
      all.add(arguments(write, "&preferQueryMode=extendedForPrepared", true));
      all.add(arguments(write, "&preferQueryMode=simple", true));
      all.add(arguments(write, "&preferQueryMode=simple", false));
    }
    return all;
  }

  @ParameterizedTest
  @MethodSource("firstStatements")
  void whatIsSentBehindAGuardThatTripsRunsOnceAsItsOwnTenant(
      Write write, String parameters, boolean autoCommit) throws SQLException {
    List<String> tenants = rowTenants().stream().map(url -> url + parameters).toList();
    // Simple queries share no connection, so there the guard follows a borrower's own setting.
    boolean shares = !parameters.contains("preferQueryMode");
    String last = tenants.get(shares ? 2 : 0);
    rounds(
        shares ? 2 : WARM, shares ? tenants : List.of(last), c -> insert(c, 1, 0), Duration.ZERO);
    String backend = pooled(last, sql("select pg_backend_pid()"));
    outside(ME.formatted("immutable"));
    try (Connection connection = borrow(last)) {
      run(connection, shares ? "select" : "set app.tenant = 'c'");
      // This leaves a plan that holds c.
      for (int i = 0; i < 12; i++) {
        insert(connection, 1, 0);
      }
    }
    ServerLog log = ServerLog.fromNow();

    try (Connection connection = borrow(tenants.get(0))) {
      connection.setAutoCommit(autoCommit);
      write.request().on(connection);
      assertThat(run(connection, "select pg_backend_pid()")).isEqualTo(backend);
      assertThat(observe("select count(*) > 0 from stamp where body <> ''"))
          .as("committed")
          .isEqualTo(autoCommit ? "t" : "f");
      connection.setAutoCommit(true);
    }

    assertThat(log.lines()).anyMatch(line -> line.matches(".*ERROR.*functions have changed.*"));
    assertThat(observe("select owner, sum(length(body)) from stamp where body <> '' group by 1"))
        .isEqualTo("a|" + write.characters());
  }

  /** The server does not tell the driver that its statements, or ours, are gone. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aFunctionsDeallocateAllFailsNoOtherBorrower(boolean autoCommit) throws SQLException {
    outside(
        NOTES
            + "create function forget() returns void language plpgsql as 'begin deallocate all; end'");
    String read = "select owner from note";
    Request request = autoCommit ? sql(read) : transaction(read);
    warm(rowTenants(), request);
    String backend = pooled(rowTenants().get(2), sql("select pg_backend_pid(), forget()"));

    assertAnswersAsFresh(rowTenants(), request);

    assertThat(pooled(rowTenants().get(0), sql("select pg_backend_pid(), ''"))).isEqualTo(backend);
  }

  private static String insert(Connection connection, int rows, int length) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(INSERT)) {
      statement.setString(1, "x".repeat(length));
      if (rows == 1) {
        assertThat(statement.executeUpdate()).isOne();
      } else {
        for (int row = 0; row < rows; row++) {
          statement.addBatch();
        }
        assertThat(statement.executeBatch()).hasSize(rows).containsOnly(1);
      }
    }
    return "";
  }

  /**
   * An updatable result has the driver close its statements. It puts a Sync between those messages
   * and a simple query, such as its BEGIN, and the server stops skipping there.
   */
  private static String insertAfterClosing(Connection connection) throws SQLException {
    connection.createStatement(ResultSet.TYPE_FORWARD_ONLY, ResultSet.CONCUR_UPDATABLE).close();
    try (Statement statement = connection.createStatement()) {
      return "" + statement.executeUpdate(INSERT.replace("?", "'123456789'"));
    }
  }

  private static String copy(Connection connection) throws SQLException {
    StringReader rows = new StringReader(("x".repeat(1000) + "\n").repeat(100));
    try {
      PGConnection driver = connection.unwrap(PGConnection.class);
      return "" + driver.getCopyAPI().copyIn("copy stamp (body) from stdin", rows);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
