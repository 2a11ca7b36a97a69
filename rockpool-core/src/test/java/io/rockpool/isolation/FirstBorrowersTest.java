package io.rockpool.isolation;

import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** A lone target's first borrowers come before the costly part of the survey. */
class FirstBorrowersTest extends Neighbours {
  private static final String PREPARES =
      """
      create function odd() returns int language plpgsql
        as 'begin prepare p as select 1; return 1; end';""";

  static Stream<Arguments> hazards() {
    return Stream.of(
        argumentSet("a function that prepares", PREPARES, "select odd()"),
        argumentSet(
            "a view that prepares", PREPARES + "create view v as select odd()", "select * from v"),
        argumentSet(
            "a default that prepares",
            PREPARES + "create table t (n int default odd())",
            "insert into t default values returning n"),
        argumentSet(
            "a view that lists prepared statements",
            "create view v as select count(*) from pg_prepared_statements",
            "select * from v"),
        argumentSet(
            "a view that sets state",
            """
            create view v as select current_setting('app.x', true) = 'set' is true as met,
              set_config('app.x', 'set', false)""",
            "select met, set_config from v"),
        argumentSet(
            "a function with a frozen time",
            """
            create function odd() returns boolean language plpgsql
              as $$ begin return 'now'::timestamptz = now(); end $$""",
            "select odd()"));
  }

  @ParameterizedTest
  @MethodSource("hazards")
  void whatTheDatabaseHadFromTheStartShowsToNoBorrower(String ddl, String query)
      throws SQLException {
    outside(ddl);

    // These are 24 requests, so the last few come after the survey.
    assertAnswersAsFresh(List.of(target(), target()), sql(query));
  }
}
