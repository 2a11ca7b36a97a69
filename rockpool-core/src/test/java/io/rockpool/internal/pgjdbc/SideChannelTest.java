package io.rockpool.internal.pgjdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.testkit.PostgresServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SideChannelTest {
  /**
   * The housekeeper takes one tenant's waiting reset, and a borrower may set the next tenant's
   * switch before that has been sent. These two calls are that moment.
   */
  @Test
  void aPrefixRunsAfterWhateverIsSentAhead() throws SQLException {
    try (Connection connection = PostgresServer.shared().newTenant().open()) {
      DriverConnection driver = new DriverConnection(connection);
      for (int round = 0; round < 3; round++) {
        driver.side().setPrefix(settingTenant("next"));
        driver.side().sendAhead(settingTenant("last"), true);

        assertThat(driver.run("show app.tenant")).containsExactly("next");
      }
    }
  }

  private static List<OwnStatement> settingTenant(String tenant) {
    return Stream.of("BEGIN", "SET app.tenant = " + tenant, "COMMIT")
        .map(sql -> new OwnStatement(sql, List.of(), false))
        .toList();
  }
}
