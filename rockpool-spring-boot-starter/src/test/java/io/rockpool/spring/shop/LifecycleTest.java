package io.rockpool.spring.shop;

import static io.rockpool.spring.shop.ShopFixture.A;
import static io.rockpool.spring.shop.ShopFixture.BUDGET;
import static io.rockpool.spring.shop.ShopFixture.PATIENCE;
import static io.rockpool.spring.shop.ShopFixture.catalog;
import static io.rockpool.spring.shop.ShopFixture.catalogLogin;
import static io.rockpool.spring.shop.ShopFixture.context;
import static io.rockpool.spring.shop.ShopFixture.desk;
import static io.rockpool.spring.shop.ShopFixture.items;
import static io.rockpool.spring.shop.ShopFixture.migrations;
import static io.rockpool.spring.shop.ShopFixture.register;
import static io.rockpool.spring.shop.ShopFixture.server;
import static io.rockpool.spring.shop.ShopFixture.tenants;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.spring.TenantMigrationException;
import io.rockpool.tenant.TenantJob;
import io.rockpool.tenant.UnknownTenantException;
import io.rockpool.testkit.SessionSampler;
import io.rockpool.testkit.Tenant;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.flywaydb.core.api.FlywayException;
import org.junit.jupiter.api.Test;
import org.springframework.data.jdbc.core.dialect.JdbcDialect;
import org.springframework.data.jdbc.core.dialect.JdbcPostgresDialect;

class LifecycleTest {
  @Test
  void startupWithEverySchemaToolOnTouchesNoDatabase() {
    assertThat(context.containsBean("liquibase")).isTrue();
    assertThat(context.getBean(JdbcDialect.class)).isInstanceOf(JdbcPostgresDialect.class);
    assertThat(
            catalog
                .sql("select tablename from pg_tables where schemaname = 'public'")
                .query(String.class)
                .list())
        .containsExactlyInAnyOrder("tenant", "spring_session", "spring_session_attributes");
  }

  @Test
  void migratingAllGoesOnPastFailuresAndReportsEach() {
    Tenant occupied = server.newTenant();
    server.execute("create table " + occupied.user() + ".item ()");
    String broken = register(occupied);
    String good = register(server.newTenant());

    assertThatThrownBy(() -> migrations.migrateAll(List.of(broken, "nobody", good, A)))
        .isInstanceOfSatisfying(
            TenantMigrationException.class,
            e -> {
              assertThat(e.failures()).containsOnlyKeys(broken, "nobody");
              assertThat(e.failures().get(broken)).isInstanceOf(FlywayException.class);
              assertThat(e.migrated().get(good).migrationsExecuted).isOne();
              assertThat(e.migrated().get(A).migrationsExecuted).isZero();
            });
    assertThat(tenants.call(good, () -> items.count())).isZero();
  }

  @Test
  void migrateAllRunsAJobWithItsParallelismAndProgress() {
    List<String> ids = server.newTenants(4).stream().map(ShopFixture::register).toList();
    List<Integer> progress = new ArrayList<>();
    TenantJob job = tenants.job(ids).parallelism(2).onProgress(step -> progress.add(step.done()));
    assertThat(migrations.migrateAll(job).keySet()).containsExactlyElementsOf(ids);
    assertThat(progress).containsExactly(1, 2, 3, 4);
    assertThat(ids).allMatch(id -> tenants.call(id, () -> items.count()) == 0);
  }

  @Test
  void concurrentOnboardingStaysWithinASmallBudget() throws Exception {
    List<Tenant> logins = new ArrayList<>(server.newTenants(6));
    List<Callable<Integer>> jobs = new ArrayList<>();
    for (Tenant login : logins) {
      jobs.add(() -> migrations.migrate(register(login)).migrationsExecuted);
    }
    logins.add(catalogLogin);
    ExecutorService threads = Executors.newCachedThreadPool();
    try (SessionSampler sampler = server.sample(Duration.ofMillis(5), logins)) {
      for (Future<Integer> result : threads.invokeAll(jobs)) {
        assertThat(result.get()).isOne();
      }
      assertThat(sampler.peak()).isBetween(1, BUDGET);
    } finally {
      threads.shutdown();
    }
  }

  @Test
  void passwordRotatedElsewhereFailsNoRequest() {
    Tenant tenant = server.newTenant();
    String id = register(tenant);
    migrations.migrate(id);
    tenants.call(id, () -> items.count());

    server.execute("alter role " + id + " password 'rotated'");
    register(tenant.withPassword("rotated"));
    server.terminate(tenant);
    assertThat(tenants.call(id, () -> items.count())).isZero();
  }

  @Test
  void tenantDroppedAndRecreatedAtTheSameUrlStartsAfresh() throws SQLException {
    Tenant tenant = server.newTenantWithDatabase();
    String id = register(tenant);
    migrations.migrate(id);
    tenants.run(id, () -> items.saveAll(List.of(new Item("x", null), new Item("y", null))));
    String cached = tenants.call(id, desk::byDefaultKey);

    tenants.offboard(
        id,
        PATIENCE,
        () -> {
          server.execute("drop database " + tenant.database());
          catalog.sql("delete from tenant where id = ?").param(id).update();
        });
    assertThatThrownBy(() -> tenants.call(id, desk::byDefaultKey))
        .isInstanceOf(UnknownTenantException.class);

    server.execute("create database " + tenant.database() + " owner " + id);
    migrations.migrate(register(tenant));
    assertThat(tenants.call(id, desk::byDefaultKey)).isNotEqualTo(cached);
    assertThat(tenants.call(id, () -> items.save(new Item("z", null)).id)).isOne();
  }
}
