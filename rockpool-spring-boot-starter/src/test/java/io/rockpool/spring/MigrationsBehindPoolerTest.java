package io.rockpool.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rockpool.ConnectionString;
import io.rockpool.PoolRegistry;
import io.rockpool.testkit.PgBouncer;
import io.rockpool.testkit.PgBouncer.Mode;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import liquibase.integration.spring.SpringLiquibase;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.core.io.DefaultResourceLoader;

/** Flyway and Liquibase migrate each schema tenant through PgBouncer, as it comes. */
class MigrationsBehindPoolerTest {
  private static final PostgresServer SERVER = PostgresServer.shared();
  private static final String TABLES =
      """
      select string_agg(distinct relnamespace::regnamespace::text, ',') from pg_class
      where relname in ('item', 'by_id', 'flyway_schema_history', 'databasechangelog')""";

  @TempDir Path directory;

  private interface Tool {
    void migrate(DataSource tenant) throws Exception;
  }

  @ParameterizedTest
  @EnumSource
  void flywayMigratesEachSchema(Mode mode) throws Exception {
    Path scripts = Files.createDirectory(directory.resolve("scripts"));
    Files.writeString(scripts.resolve("V1__item.sql"), "create table item (id int)");
    // This cannot run beside Flyway's transactional lock, and its other lock needs a session.
    if (mode == Mode.SESSION) {
      Files.writeString(
          scripts.resolve("V2__index.sql"), "create index concurrently by_id on item (id)");
    }
    String lock = Boolean.toString(mode == Mode.TRANSACTION);

    assertMigratesEachSchema(
        mode,
        tenant ->
            Flyway.configure()
                .configuration(Map.of("flyway.postgresql.transactional.lock", lock))
                .dataSource(tenant)
                .locations("filesystem:" + scripts)
                .load()
                .migrate());
  }

  @ParameterizedTest
  @EnumSource
  void liquibaseMigratesEachSchema(Mode mode) throws Exception {
    Path changes =
        Files.writeString(
            directory.resolve("changes.sql"),
            "--liquibase formatted sql\n--changeset shop:1\ncreate table item (id int);\n");

    assertMigratesEachSchema(
        mode,
        tenant -> {
          SpringLiquibase liquibase = new SpringLiquibase();
          liquibase.setDataSource(tenant);
          liquibase.setResourceLoader(new DefaultResourceLoader());
          liquibase.setChangeLog(changes.toUri().toString());
          liquibase.afterPropertiesSet();
        });
  }

  private void assertMigratesEachSchema(Mode mode, Tool tool) throws Exception {
    assumeTrue(PgBouncer.isInstalled(), "pgbouncer is not installed");
    Tenant login = SERVER.newTenantWithDatabase();
    SERVER.execute(
        login.database(),
        "create schema a authorization %1$s; create schema b authorization %1$s"
            .formatted(login.user()));
    // The backends take turns, so that nothing works only because the same one came again.
    try (PgBouncer pooler =
            new PgBouncer(directory, List.of(login), Map.of("server_round_robin", 1));
        PoolRegistry pools = PoolRegistry.builder().build()) {
      ConnectionString url = ConnectionString.parse(pooler.front(login, mode).url());
      tool.migrate(pools.dataSource(url.withSchema("a")));
      tool.migrate(pools.dataSource(url.withSchema("b")));
    }

    assertThat(SERVER.value(String.class, login.database(), TABLES)).isEqualTo("a,b");
    String items = "select (select count(*) from a.item) + count(*) from b.item";
    assertThat(SERVER.value(Long.class, login.database(), items)).isZero();
  }
}
