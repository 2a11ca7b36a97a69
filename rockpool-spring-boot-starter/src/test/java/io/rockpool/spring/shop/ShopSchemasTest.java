package io.rockpool.spring.shop;

import static io.rockpool.spring.shop.ShopFixture.BUDGET;
import static io.rockpool.spring.shop.ShopFixture.context;
import static io.rockpool.spring.shop.ShopFixture.items;
import static io.rockpool.spring.shop.ShopFixture.migrations;
import static io.rockpool.spring.shop.ShopFixture.register;
import static io.rockpool.spring.shop.ShopFixture.server;
import static io.rockpool.spring.shop.ShopFixture.tenants;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.spring.TenantLiquibase;
import io.rockpool.spring.TenantMigrationException;
import io.rockpool.testkit.Tenant;
import java.net.URLEncoder;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.simple.JdbcClient;

class ShopSchemasTest {
  static final Tenant login = server.newTenantWithDatabase();
  static final TenantLiquibase liquibase = context.getBean(TenantLiquibase.class);

  @Test
  void flywayCreatesEachSchemaWithAHistoryOfItsOwn() {
    String plain = withPath("Plain-1,public");
    String odd = withPath("\"Odd \"\", ?; $x\",public");
    assertThat(migrations.migrateAll(List.of(plain, odd)).values())
        .allMatch(result -> result.migrationsExecuted == 1);
    assertThat(migrations.migrate(odd).migrationsExecuted).isZero();

    assertThat(tablesIn("plain-1")).isEqualTo("flyway_schema_history,item");
    assertThat(tablesIn("Odd \", ?; $x")).isEqualTo("flyway_schema_history,item");
    assertThat(tablesIn("public")).isNull();
    tenants.run(plain, () -> items.save(new Item("kelp", null)));
    assertThat(tenants.call(plain, () -> items.count())).isOne();
    assertThat(tenants.call(odd, () -> items.count())).isZero();
  }

  @Test
  void liquibaseMigratesEachTenantAlsoAfterARestoreToAnOlderState() {
    String expected = "databasechangelog,databasechangeloglock,item";
    String first = withPath("first,public");
    liquibase.migrate(first);
    assertThatThrownBy(() -> liquibase.migrateAll(List.of("nobody", first, withPath("second"))))
        .isInstanceOfSatisfying(
            TenantMigrationException.class,
            e -> assertThat(e.failures()).containsOnlyKeys("nobody"))
        .hasMessageStartingWith("1 of 3");
    assertThat(List.of(tablesIn("first"), tablesIn("second"))).containsOnly(expected);

    liquibase.migrate(first);
    server.execute(
        login.database(),
        "drop table first.item; drop sequence first.item_seq; truncate first.databasechangelog");
    liquibase.migrate(first);
    assertThat(tablesIn("first")).isEqualTo(expected);
    assertThat(tablesIn("public")).isNull();
  }

  @Test
  void jpaRequestsOverManySchemasShareAFewConnections() {
    int schemas = 60;
    server.execute(
        login.database(),
        """
        set role %s;
        do $$ begin for n in 1..%d loop
          execute format('create schema s%%s create view item as select 1::bigint as id,
            %%L::text as name, null::bigint as parent_id', n, 's' || n);
        end loop; end $$
        """
            .formatted(login.user(), schemas));
    JdbcClient jdbc = context.getBean(JdbcClient.class);
    Set<Integer> backends = new HashSet<>();
    for (int n = 1; n <= schemas; n++) {
      String id = withPath("s" + n);
      tenants.run(
          id,
          () -> {
            assertThat(items.findById(1L).orElseThrow().getName()).isEqualTo(id);
            backends.add(jdbc.sql("select pg_backend_pid()").query(int.class).single());
          });
    }
    assertThat(backends).hasSizeLessThanOrEqualTo(2 * BUDGET);
  }

  private static String withPath(String path) {
    return register(path, login.jdbcUrl() + "&currentSchema=" + URLEncoder.encode(path, UTF_8));
  }

  private static String tablesIn(String schema) {
    return server.value(
        String.class,
        login.database(),
        "select string_agg(tablename, ',' order by tablename) from pg_tables where schemaname = '%s'"
            .formatted(schema));
  }
}
