package io.rockpool.isolation;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A common function that comes to declare a tenant's type gives no other tenant a wrong column. */
class TypeGuardTest extends Neighbours {
  static final String LABEL =
      """
      create or replace function %s() returns text stable language plpgsql
        as $$ declare r %s; begin select * into r from item; return r.name; end $$;""";

  static final String ITEMS =
      forEachTenant("create schema @")
          + """
          create table a.item as select 'a' as name, 'price of a' as price;
          create table b.item as select 'price of b' as price, 'b' as name;
          create table c.item as select 'c' as name, 'price of c' as price;""";

  /** Its OID is then lower than the highest that the survey has seen. */
  @Test
  void aFunctionThatCommitsAfterANewerOneIsNoticedAtTheNextSwitch() throws SQLException {
    outside(ITEMS);
    List<String> tenants = schemaTenants();
    try (Connection migration = DriverManager.getConnection(tenants.get(0))) {
      migration.setAutoCommit(false);
      run(migration, LABEL.formatted("public.label", "item%rowtype").replace("or replace ", ""));
      outside("create function c.other() returns int language sql as 'select 1'");
      untilTheNextSurvey(tenants, sql("select name from item"));
      migration.commit();
    }

    assertAnswersAsFresh(tenants, sql("select public.label()"), 1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          @,public | 0  | select public.label()
          @        | 0  | select public.label()
          @,public | 0  | select * from labels
          @        | 0  | select * from labels
          @,public | 40 | select public.label()
          @,public | 2010 | select public.label()
          @        | 0  | select util.label()
          """)
  void aReplacedFunctionIsNoticedAtTheNextSwitch(String path, int otherFunctions, String query)
      throws SQLException {
    String function = query.contains("util") ? "util.label" : "public.label";
    outside(
        ITEMS
            + "create schema util; create schema old;"
            + LABEL.formatted("old.label", "record")
            + LABEL.formatted(function, "record")
            + forEachTenant("create view @.labels as select " + function + "()"));
    outside(functions("public.f", otherFunctions));
    List<String> tenants = targets("search_path=" + path);
    warm(tenants, sql(query));
    untilTheNextSurvey(tenants, sql(query));

    outside("set local search_path = a;" + LABEL.formatted(function, "item%rowtype"));

    assertAnswersAsFresh(tenants, sql(query), 1);
  }
}
