package io.rockpool.poolers;

import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.ConnectionReport;
import io.rockpool.ConnectionString;
import io.rockpool.PoolRegistry;
import io.rockpool.SessionReset;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What a string asks for holds, after a login and after a reset, or is refused by its name. */
class SettingsBehindPoolersTest extends BehindPoolers {
  private static final Map<String, String> SETTINGS =
      Map.of(
          "default_transaction_isolation", "serializable",
          "default_transaction_read_only", "on",
          "statement_timeout", "43210",
          "work_mem", "7MB",
          "TimeZone", "Asia/Tokyo",
          "application_name", "billing");

  /** A default for transactions holds only if the running one has it, so that is what is read. */
  private static final String EFFECTS =
      """
      select concat_ws('|', current_setting('transaction_isolation'),
        current_setting('transaction_read_only'), current_setting('statement_timeout'),
        current_setting('work_mem'), current_setting('TimeZone') = 'Asia/Tokyo',
        current_setting('application_name') = 'billing')
      """;

  private static final Visit.Script READ_EFFECTS =
      visit -> {
        visit.run(EFFECTS);
        visit.connection.setAutoCommit(false);
        visit.run("set local enable_seqscan = off");
        visit.run(EFFECTS);
        visit.connection.commit();
      };

  @ParameterizedTest
  @MethodSource(ALL)
  void eachSettingHoldsOrIsRefusedByNameAndTheConnectionTestAgrees(Front front) throws Exception {
    PoolRegistry resetting = registries.build(it -> it.sessionReset(SessionReset.ALWAYS));
    SoftAssertions softly = new SoftAssertions();
    for (Map.Entry<String, String> setting : SETTINGS.entrySet()) {
      String name = setting.getKey();
      ConnectionString url = fronts.url(front).withSetting(name, setting.getValue());
      List<String> expected = verdict(name, setting.getValue());
      ConnectionReport report = resetting.test(url);
      try {
        for (String when : List.of("after the login", "after a reset")) {
          softly
              .assertThat(Visit.of(resetting.dataSource(url).getConnection(), READ_EFFECTS))
              .as("%s %s", name, when)
              .isEqualTo(expected);
        }
        softly.assertThat(report).as(name).isInstanceOf(ConnectionReport.Success.class);
      } catch (SQLException refusal) {
        softly.assertThat(refusal.getMessage()).containsIgnoringCase(name);
        softly.assertThat(report).as(name).isInstanceOf(ConnectionReport.Failure.class);
        softly.assertThat(report.toString()).containsIgnoringCase(name);
      }
    }
    softly.assertAll();
  }

  @ParameterizedTest
  @MethodSource(ALL)
  void aValueThatTheServerRejectsFailsTheConnectionTest(Front front) throws Exception {
    assertThat(pools.test(fronts.url(front).withSetting("work_mem", "plenty")))
        .isInstanceOfSatisfying(
            ConnectionReport.Failure.class,
            failure -> assertThat(failure.message()).contains("work_mem"));
  }

  /** The driver's own time zone and name would win over its options, so the judge sets them. */
  private static List<String> verdict(String name, String value) throws SQLException {
    try (var connection = Shop.login.open();
        var statement = connection.createStatement()) {
      statement.execute("set %s = '%s'".formatted(name, value));
      return Visit.of(connection, READ_EFFECTS);
    }
  }
}
