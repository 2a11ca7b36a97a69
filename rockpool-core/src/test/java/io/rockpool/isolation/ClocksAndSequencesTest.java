package io.rockpool.isolation;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.TimeZone;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Values that a session works out ahead of their use. */
class ClocksAndSequencesTest extends Neighbours {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "select 'now'::timestamptz = now()",
        "select timestamp ' NOW ' = localtimestamp",
        "select now() = 'now'",
        "select now() = $$now$$",
        "select now() = any ('{now}'::timestamptz[])",
        "select lower('[now,)'::tstzrange) = now()"
      })
  void theLiteralNowIsEachBorrowersOwnTime(String sql) throws SQLException {
    List<String> one = List.of(target());
    warm(one, sql(sql));

    assertAnswersAsFresh(one, sql(sql));
  }

  @ParameterizedTest
  @ValueSource(strings = {"app.tenant=same", "app.tenant=@"})
  void aReusedConnectionReadsLiteralsInTheJvmsPresentZone(String setting) throws SQLException {
    List<String> targets = targets(setting).stream().distinct().toList();
    Request noon = sql("select extract(epoch from timestamptz '2024-01-01 12:00')::text");
    warm(targets, noon);
    TimeZone before = TimeZone.getDefault();
    try {
      TimeZone.setDefault(TimeZone.getTimeZone("Pacific/Chatham"));

      assertAnswersAsFresh(targets, noon);
    } finally {
      TimeZone.setDefault(before);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"app.tenant=same", "app.tenant=@"})
  void insertsDoNotBurnASequencesCache(String setting) throws SQLException {
    outside("create table entry (id int generated always as identity (cache 1000))");

    rounds(67, targets(setting), sql("insert into entry default values"), Duration.ZERO);

    // Each session takes a thousand values, and there is reason for no more than one per tenant.
    assertThat(Integer.parseInt(observe("select max(id) from entry"))).isBetween(201, 3000);
  }

  @ParameterizedTest
  @ValueSource(strings = {"set work_mem = '5MB'", "create temp table scratch ()"})
  void aFullResetDoesNotBurnASequencesCache(String untidy) throws SQLException {
    outside("create table entry (id int generated always as identity (cache 1000))");

    rounds(20, List.of(target()), sql(untidy, "insert into entry default values"), Duration.ZERO);

    assertThat(Integer.parseInt(observe("select max(id) from entry"))).isBetween(20, 3000);
  }
}
