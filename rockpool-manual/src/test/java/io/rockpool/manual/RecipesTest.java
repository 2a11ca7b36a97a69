package io.rockpool.manual;

import static java.time.ZoneOffset.UTC;
import static org.assertj.core.api.Assertions.assertThat;
import static org.jooq.impl.DSL.count;
import static org.jooq.impl.DSL.currentOffsetDateTime;
import static org.jooq.impl.DSL.field;
import static org.jooq.impl.DSL.multiset;
import static org.jooq.impl.DSL.name;
import static org.jooq.impl.DSL.rowNumber;
import static org.jooq.impl.DSL.select;
import static org.jooq.impl.DSL.sum;
import static org.jooq.impl.DSL.table;

import io.rockpool.PoolRegistry;
import io.rockpool.tenant.Tenants;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import javax.sql.DataSource;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.Jdbi;
import org.jdbi.v3.core.transaction.TransactionIsolationLevel;
import org.jdbi.v3.postgres.PostgresPlugin;
import org.jooq.DSLContext;
import org.jooq.Field;
import org.jooq.SQLDialect;
import org.jooq.Table;
import org.jooq.impl.DSL;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the very blocks of {@code docs/recipes.md}, and checks what the page says of resets. */
class RecipesTest {
  private static final Page RECIPES = Page.read(Page.ROOT.resolve("docs/recipes.md"));
  private static final PostgresServer SERVER =
      PostgresServer.builder().setting("log_statement", "all").start();

  private final Tenant tenant = SERVER.newTenantWithDatabase();
  private final PoolRegistry pools = PoolRegistry.builder().poolSize(2).build();

  @TempDir Path classes;

  @AfterEach
  void closePools() {
    pools.close();
  }

  @AfterAll
  static void stop() {
    SERVER.close();
  }

  @Test
  void flywayMigratesOnTwoConnectionsAndLeavesNoLock() throws Exception {
    run("Flyway");
    assertThat(value("select string_agg(version, ',') from flyway_schema_history")).isEqualTo("1");
    assertThat(value("select count(*) from item")).isEqualTo(0L);
    assertThat(value("select count(*) from pg_locks where locktype = 'advisory'")).isEqualTo(0L);
    assertThat(pools.stats().usage().borrowed()).isZero();
  }

  @Test
  void jdbiWritesAndReads() throws Exception {
    run("Flyway");
    assertThat(run("Jdbi")).isEqualTo(List.of("kelp"));
    assertThat(value("select name from item")).isEqualTo("kelp");
  }

  @Test
  void jooqWritesAndReads() throws Exception {
    run("Flyway");
    assertThat(run("jOOQ")).isEqualTo(List.of("kelp"));
    assertThat(value("select name from item")).isEqualTo("kelp");
  }

  @Test
  void oneInstanceServesEveryTenant() throws Exception {
    run("Flyway");
    run("jOOQ");
    assertThat(run("One instance for all tenants")).isEqualTo(1);
  }

  @Test
  void anInstanceOutlivesTheEvictionOfItsPool() throws Exception {
    try (PoolRegistry small = PoolRegistry.builder().maxPools(1).build()) {
      Jdbi jdbi = Jdbi.create(small.dataSource(tenant.url()));
      jdbi.useHandle(handle -> handle.execute("create table item as select 'kelp' as name"));
      small.connect(SERVER.newTenant().url()).close();
      assertThat(SERVER.sessions(tenant)).isZero();

      String name =
          jdbi.withHandle(h -> h.select("select name from item").mapTo(String.class).one());
      assertThat(name).isEqualTo("kelp");
    }
  }

  @Test
  void usualJooqQueriesCauseNoFullReset() throws Exception {
    run("Flyway");
    reachTheFullSurvey();
    DSLContext sql = DSL.using(pools.dataSource(tenant.url()), SQLDialect.POSTGRES);
    Table<?> item = table(name("public", "item"));
    Field<Integer> id = field(name("id"), Integer.class);
    Field<String> name = field(name("name"), String.class);
    Field<BigDecimal> price = field(name("price"), BigDecimal.class);
    Field<OffsetDateTime> added = field(name("added"), OffsetDateTime.class);

    assertFullResets(
        0,
        () -> {
          sql.deleteFrom(item).execute();
          sql.insertInto(item, name, price).values("kelp", BigDecimal.TEN).returning(id).fetch();
          sql.insertInto(item, id, name)
              .values(1, "a")
              .onConflict(id)
              .doUpdate()
              .set(name, "b")
              .execute();
          sql.batch(sql.insertInto(item, name).values("")).bind("c").bind("d").execute();
          sql.select(id, name.concat("!"), DSL.coalesce(price, BigDecimal.ZERO))
              .from(item)
              .where(
                  name.containsIgnoreCase("B")
                      .or(id.in(2, 3))
                      .and(added.le(OffsetDateTime.now(UTC))))
              .orderBy(DSL.lower(name))
              .limit(10)
              .offset(1)
              .fetch();
          sql.select(name, count(), sum(price), rowNumber().over())
              .from(item)
              .groupBy(name)
              .fetch();
          sql.select(multiset(select(id, name).from(item))).fetch();
          sql.with("few").as(select(id).from(item)).selectFrom(table(name("few"))).fetch();
          sql.select(DSL.val(UUID.randomUUID()), DSL.val(new Integer[] {1, 2})).fetch();
          sql.transaction(
              outer -> {
                outer.dsl().selectFrom(item).forUpdate().skipLocked().fetch();
                outer.dsl().update(item).set(added, currentOffsetDateTime()).execute();
                outer.dsl().transaction(in -> in.dsl().deleteFrom(item).where(id.eq(1)).execute());
              });
          assertThat(sql.fetchExists(item, id.eq(1))).isFalse();
          assertThat(sql.fetchCount(item)).isBetween(2, 3);
        });
    assertFullResets(1, () -> sql.execute("set work_mem = '5MB'"));
  }

  @Test
  void usualJdbiQueriesCauseNoFullReset() throws Exception {
    run("Flyway");
    reachTheFullSurvey();
    Jdbi jdbi = Jdbi.create(pools.dataSource(tenant.url()));
    assertFullResets(0, () -> usualQueries(jdbi));
    assertFullResets(
        0, () -> jdbi.useTransaction(TransactionIsolationLevel.SERIALIZABLE, RecipesTest::read));
  }

  @Test
  void jdbisPostgresPluginUnwrapsAndSoResetsEveryHandle() throws Exception {
    run("Flyway");
    Jdbi jdbi = Jdbi.create(pools.dataSource(tenant.url())).installPlugin(new PostgresPlugin());
    assertFullResets(1, () -> jdbi.useHandle(RecipesTest::read));
  }

  @Test
  void theParametersThatReplaceHikarisSettingsSurviveAReset() throws Exception {
    List<String> parameters =
        List.of(
            "currentSchema=shop",
            "readOnly=true",
            "options=-c%20default_transaction_isolation%3Dserializable");
    assertThat(Files.readString(Page.ROOT.resolve("docs/hikaricp.md"))).contains(parameters);
    SERVER.execute(tenant.database(), "create schema shop authorization " + tenant.user());
    DataSource shop = pools.dataSource(tenant.jdbcUrl() + "&" + String.join("&", parameters));
    shop.getConnection().close();
    assertFullResets(
        1, () -> Jdbi.create(shop).useHandle(h -> h.execute("set search_path = public")));

    try (Connection connection = shop.getConnection()) {
      assertThat(connection.getSchema()).isEqualTo("shop");
      assertThat(connection.isReadOnly()).isTrue();
      assertThat(connection.getTransactionIsolation())
          .isEqualTo(Connection.TRANSACTION_SERIALIZABLE);
    }
  }

  /** Until a connection has had 16 borrowers, no reset keeps prepared statements. */
  private void reachTheFullSurvey() throws Exception {
    Jdbi jdbi = Jdbi.create(pools.dataSource(tenant.url()));
    for (int borrower = 0; borrower <= 16; borrower++) {
      jdbi.useHandle(RecipesTest::read);
    }
  }

  private static void usualQueries(Jdbi jdbi) {
    jdbi.useHandle(handle -> handle.execute("delete from item"));
    jdbi.useHandle(
        handle -> {
          handle
              .createUpdate("insert into item (name, added) values (:name, :added)")
              .bindMap(Map.of("name", "kelp", "added", OffsetDateTime.now(UTC)))
              .executeAndReturnGeneratedKeys("id")
              .mapTo(int.class)
              .one();
          handle.prepareBatch("insert into item (name) values (?)").add("a").add("b").execute();
          handle
              .select("select * from item where id in (<ids>)")
              .bindList("ids", 1, 2)
              .mapToMap()
              .list();
          handle
              .select("select name from item where id = any(:ids)")
              .bindArray("ids", Integer.class, 1, 2)
              .mapTo(String.class)
              .list();
        });
    jdbi.useTransaction(
        handle -> {
          handle.execute("set transaction isolation level serializable");
          handle.savepoint("before");
          handle.execute("delete from item");
          handle.rollbackToSavepoint("before");
          handle.execute("update item set price = ?", 3);
          assertThat(read(handle)).isEqualTo(3);
        });
  }

  private static int read(Handle handle) {
    return handle.select("select count(*) from item").mapTo(int.class).one();
  }

  /** By the registry's count and by the server's log, and with no connection replaced instead. */
  private void assertFullResets(int expected, Runnable work) {
    long counted = pools.stats().totals().resets();
    int logged = SERVER.log().length();
    Set<Integer> backends = SERVER.pids(tenant);
    work.run();
    assertThat(
            SERVER.log().substring(logged).lines().filter(line -> line.endsWith("DEALLOCATE ALL")))
        .as(() -> SERVER.log().substring(logged))
        .hasSize(expected);
    assertThat(pools.stats().totals().resets() - counted).isEqualTo(expected);
    assertThat(SERVER.pids(tenant)).isEqualTo(backends);
  }

  private Object run(String heading) throws Exception {
    Snippet recipe =
        RECIPES.snippets().stream()
            .filter(s -> s.heading().equals(heading))
            .findFirst()
            .orElseThrow();
    return recipe.run(
        classes,
        scope -> {
          scope.pools = pools;
          scope.url = tenant.url();
          scope.tenantId = "acme";
          scope.tenants = new Tenants(pools, Map.of("acme", tenant.url())::get);
        });
  }

  private Object value(String sql) {
    return SERVER.value(Object.class, tenant.database(), sql);
  }
}
