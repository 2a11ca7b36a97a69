package io.rockpool.isolation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A name means what it would on a fresh connection, whatever the backend once took it for. */
class SchemaObjectsTest extends Neighbours {
  private static final String SETTING = "create table @.setting as select '@' as home, 0 as v";
  private static final Request UPDATE = sql("update setting set v = v + 1 returning home");

  /** Each schema has its columns in another order, or of another type. */
  private static final String ITEMS =
      """
      create table a.item as select 1 as amount, 'name of a' as name, 'cost of a' as cost;
      create table b.item as select 1::numeric(3, 1) as amount, 'cost of b' as cost, 'name of b' as name;
      create table c.item as select 1.0 as amount, 'name of c' as name, 'cost of c' as cost;
      """
          + forEachTenant("create type @.mood as enum ('calm', '@')");

  @BeforeEach
  void createSchemas() throws SQLException {
    outside(
        forEachTenant("create schema @")
            + """
            create function read_setting() returns text language plpgsql
              as 'begin return (select home from setting); end'""");
  }

  /** An object of schema @, and a statement whose answer tells which schema's it found. */
  static Stream<Arguments> objects() {
    return Stream.of(
        argumentSet("a table", SETTING, "update setting set v = v + 1 returning home"),
        argumentSet("a view", "create view @.rate as select '@' as home", "select home from rate"),
        argumentSet(
            "a sequence",
            "create sequence @.counter; select setval('@.counter', ascii('@') * 1000)",
            "select nextval('counter') / 1000"),
        argumentSet("a table that a function reads", SETTING, "select read_setting()"),
        argumentSet(
            "a function", "create function @.home() returns text return '@'", "select home()"),
        argumentSet(
            "a type", "create type @.home as enum ('@')", "select enum_first(null::home)::text"));
  }

  @ParameterizedTest
  @MethodSource("objects")
  void aTenantsNewObjectHidesTheCommonOneAtOnce(String object, String sql) throws SQLException {
    outside(object.replace("@", "public"));
    warm(schemaTenants(), sql(sql));

    outside(forEachTenant(object));

    assertAnswersAsFresh(schemaTenants(), sql(sql));
  }

  /** Its OID is then lower than the highest that the survey has seen. */
  @Test
  void aTableThatCommitsAfterANewerOneHidesTheCommonOneAtOnce() throws SQLException {
    outside("create table public.late as select 'common' as v");
    List<String> tenants = schemaTenants().subList(0, 1);
    Request read = sql("select v from late");
    try (Connection other = LOGIN.open();
        Connection migration = LOGIN.open()) {
      other.setAutoCommit(false);
      run(other, "select txid_current()");
      migration.setAutoCommit(false);
      run(migration, "create table a.late as select 'own' as v");
      run(other, "create table c.newer ()");
      other.commit();
      untilTheNextSurvey(schemaTenants(), read);
      warm(tenants, read);
      migration.commit();
    }

    assertAnswersAsFresh(tenants, read);
  }

  /** Of two migrations, the one that began first makes the newest type and commits first. */
  @Test
  void aTypeOfTheYoungerOfTwoMigrationsHidesTheCommonOneAfterTheNextSurvey() throws SQLException {
    outside("create type public.mood as enum ('common')");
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

  @Test
  void noUpdateLandsInACommonTableThatIsItselfNew() throws SQLException {
    warm(schemaTenants(), sql("select 1"));
    outside(SETTING.replace("@", "public"));
    warm(schemaTenants(), UPDATE);
    String before = observe("select v from public.setting");

    outside(forEachTenant(SETTING));

    assertAnswersAsFresh(schemaTenants(), UPDATE);
    assertThat(observe("select v from public.setting")).isEqualTo(before);
  }

  @ParameterizedTest
  @MethodSource("objects")
  void aLoneTargetFindsItsNewObjectByTheNextSurvey(String object, String sql) throws SQLException {
    List<String> one = schemaTenants().subList(0, 1);
    outside(object.replace("@", "public"));
    warm(one, sql(sql));

    outside(object.replace("@", "a"));
    untilTheNextSurvey(one, sql(sql));

    assertAnswersAsFresh(one, sql(sql));
  }

  private static void createCommonFunction(String body) throws SQLException {
    outside(
        "set local check_function_bodies = off;"
            + "create function public.common() returns text language plpgsql as $$ %s $$"
                .formatted(body));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "declare r item%rowtype; begin select * into r from item; return r.name; end",
        "declare r item; begin select * into r from item; return r.name; end",
        "declare x item.amount%type = 1.75; begin return x; end",
        "declare m mood = enum_last(null::mood); begin return m; end",
        "declare m mood[] = enum_range(null::mood); begin return m; end",
        "begin declare r \"item\" % ROWTYPE; begin select * into r from item; return r.name; end; end",
        "declare r record; begin select * into r from item; return r.name; end"
      })
  void aCommonFunctionDeclaresEachSchemasOwnType(String body) throws SQLException {
    // Schemas that must not share then need no login for each request.
    pools = registries.build();
    outside(ITEMS);
    createCommonFunction(body);

    assertAnswersAsFresh(schemaTenants(), sql("select common()"));
  }

  @Test
  void aCommonFunctionThatIsNewDeclaresEachSchemasOwnType() throws SQLException {
    pools = registries.build();
    outside(ITEMS);
    warm(schemaTenants(), sql("select name from item"));

    createCommonFunction(
        "declare r item%rowtype; begin select * into r from item; return r.name; end");

    assertAnswersAsFresh(schemaTenants(), sql("select common()"), 1);
  }

  @Test
  void aFunctionDeclaresTheNewTypeOfAColumnRetypedThroughTheRegistry() throws SQLException {
    outside("create table price (v int)");
    createCommonFunction("declare x price.v%type = 1.75; begin return x; end");
    List<String> one = List.of(target());
    warm(one, sql("select common()"));

    pooled(target(), sql("alter table price alter v type numeric"));

    assertAnswersAsFresh(one, sql("select common()"));
  }

  @ParameterizedTest
  @CsvSource({
    "price, price.v%type",
    "price, public.Price . V % TYPE",
    "\"My price\", \"My price\".\"v\"%type",
    "größe$, größe$.v%type"
  })
  void aColumnRetypedFromOutsideCostsTheConnectionAtTheNextSurveyAndNoOtherDoes(
      String table, String type) throws SQLException {
    outside("create table " + table + " (v int); create table other (v int)");
    createCommonFunction("declare x " + type + " = 1.75; begin return x; end");
    List<String> one = List.of(target());
    Request common = sql("select common()");
    untilTheNextSurvey(one, common);
    String backend = pooled(target(), sql("select pg_backend_pid()"));

    outside("alter table other alter v type numeric");
    untilTheNextSurvey(one, common);
    assertThat(pooled(target(), sql("select pg_backend_pid()"))).isEqualTo(backend);

    outside("alter table " + table + " alter v type numeric");
    registries.skip(Duration.ofMinutes(1));
    assertAnswersAsFresh(one, common);
  }

  @Test
  void aNewLoginToADatabaseWithCopiedTypesCostsTheOthersNoConnection() throws SQLException {
    pools = registries.build();
    outside("create table price (v int)");
    createCommonFunction("declare x price.v%type; begin return x; end");
    Request backend = sql("select pg_backend_pid()");
    untilTheNextSurvey(List.of(target()), backend);
    String before = pooled(target(), backend);

    warm(List.of(target("work_mem=5MB")), backend);

    assertThat(pooled(target(), backend)).isEqualTo(before);
  }
}
