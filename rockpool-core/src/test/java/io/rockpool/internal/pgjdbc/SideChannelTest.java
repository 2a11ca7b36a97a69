package io.rockpool.internal.pgjdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.testkit.PostgresServer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SideChannelTest {
  private static final String WHO =
      "select current_setting('app.tenant') || ' ' || current_setting('app.joined')";

  /**
   * The housekeeper takes one tenant's waiting reset, and a borrower may set the next tenant's
   * switch before that has been sent. These two calls are that moment.
   */
  @Test
  void aPrefixRunsAfterWhateverIsSentAhead() throws SQLException {
    try (Connection connection = PostgresServer.shared().newTenant().open()) {
      DriverConnection driver = new DriverConnection(connection);
      for (int round = 0; round < 3; round++) {
        driver.side().setPrefix(new Prefix(settingTenant("next")));
        driver.side().sendAhead(settingTenant("last"), true);

        assertThat(driver.run("show app.tenant")).containsExactly("next");
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "extended, 1, 0, next yes",
    "extended, 2, 0, next",
    "extended, 1, 100000, next",
    "simple, 1, 0, next"
  })
  void aPrefixJoinsOnlyOneStatementThatIsSentWhole(
      String mode, int statements, int padding, String seen) throws SQLException {
    try (Connection connection = openWithJoiningPrefix(mode)) {
      String sql = "select 1;".repeat(statements - 1) + WHO + " ".repeat(padding) + " as who";

      assertThat(last(connection, sql)).isEqualTo(seen);
      assertThat(last(connection, WHO)).isEqualTo("next");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "select from missing",
        "select 1 / 0",
        "select repeat('E', 5000), 1 / (100 - n) from generate_series(1, 100) n"
      })
  void aPrefixThatAnErrorHasUndoneIsSentAgain(String failing) throws SQLException {
    try (Connection connection = openWithJoiningPrefix("extended")) {
      for (int i = 0; i < 3; i++) {
        assertThatThrownBy(() -> last(connection, failing)).isInstanceOf(SQLException.class);
      }

      assertThat(last(connection, WHO)).isEqualTo("next yes");
      assertThat(last(connection, WHO)).isEqualTo("next");
    }
  }

  @Test
  void aJoinedTransactionThatStaysOpenEndsTheConnection() throws SQLException {
    try (Connection connection = openWithJoiningPrefix("extended")) {
      assertThatThrownBy(() -> last(connection, "begin")).isInstanceOf(SQLException.class);

      assertThat(connection.isClosed()).isTrue();
    }
  }

  /** Opens a session of the tenant "last", with a switch to "next" waiting. */
  private static Connection openWithJoiningPrefix(String mode) throws SQLException {
    Connection connection =
        DriverManager.getConnection(
            PostgresServer.shared().newTenant().jdbcUrl() + "&preferQueryMode=" + mode);
    DriverConnection driver = new DriverConnection(connection);
    driver.run("SET app.tenant = last");
    driver.side().setPrefix(new Prefix(settingTenant("next"), () -> true));
    return connection;
  }

  private static String last(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      String last = "";
      for (boolean more = statement.execute(sql); more; more = statement.getMoreResults()) {
        statement.getResultSet().next();
        last = statement.getResultSet().getString(1).strip();
      }
      return last;
    }
  }

  private static List<OwnStatement> settingTenant(String tenant) {
    return Stream.of("BEGIN", "SET app.tenant = " + tenant, "SET LOCAL app.joined = yes", "COMMIT")
        .map(sql -> new OwnStatement(sql, List.of(), false))
        .toList();
  }
}
