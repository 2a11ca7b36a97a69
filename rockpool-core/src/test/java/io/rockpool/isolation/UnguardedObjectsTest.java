package io.rockpool.isolation;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A migration from outside is noticed whatever its objects' names and OIDs are. */
class UnguardedObjectsTest extends Neighbours {
  private static final String LABEL =
      """
      create or replace function %s() returns text stable language plpgsql
        as $$ declare r %s; begin select * into r from item; return r.name; end $$;""";

  @Test
  void aCommonFunctionWithANamesakeIsNoticedAtTheNextSwitch() throws SQLException {
    outside(
        forEachTenant("create schema @")
            + """
            create table a.item as select 'a' as name, 'price of a' as price;
            create table b.item as select 'price of b' as price, 'b' as name;
            create table c.item as select 'c' as name, 'price of c' as price;
            create schema v1; create schema v2;"""
            + LABEL.formatted("v1.label", "record")
            + LABEL.formatted("v2.label", "record"));
    List<String> tenants = targets("search_path=@");
    Request label = sql("select v2.label()");
    warm(tenants, label);
    untilTheNextSurvey(tenants, label);

    outside("set local search_path = a;" + LABEL.formatted("v2.label", "item%rowtype"));

    assertAnswersAsFresh(tenants, label, 1);
  }

  /** Of two migrations, the one that began first makes the newest type and commits first. */
  @Test
  void aTypeOfTheYoungerOfTwoMigrationsHidesTheCommonOne() throws SQLException {
    outside(forEachTenant("create schema @") + "create type public.mood as enum ('common')");
    List<String> tenants = schemaTenants();
    Request mood = sql("select enum_first(null::mood)::text");
    try (Connection older = DriverManager.getConnection(tenants.get(1));
        Connection younger = DriverManager.getConnection(tenants.get(0))) {
      older.setAutoCommit(false);
      younger.setAutoCommit(false);
      run(older, "select txid_current()");
      run(younger, "create type a.mood as enum ('a')");
      run(older, "create type b.mood as enum ('b')");
      older.commit();
      untilTheNextSurvey(tenants, mood);
      younger.commit();
    }
    untilTheNextSurvey(tenants, mood);

    assertAnswersAsFresh(tenants, mood, 1);
  }
}
