package io.rockpool.spring.shop;

import io.rockpool.spring.TenantMigrations;
import io.rockpool.tenant.Tenants;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.time.Duration;
import javax.sql.DataSource;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.simple.JdbcClient;

/** One running {@link Shop} for all tests, on a budget of four connections. */
final class ShopFixture {
  static final Duration PATIENCE = Duration.ofSeconds(20);
  static final int BUDGET = 4;

  static final PostgresServer server = PostgresServer.shared();
  static final Tenant catalogLogin = server.newTenantWithDatabase();
  static final ConfigurableApplicationContext context =
      SpringApplication.run(
          Shop.class,
          "--spring.main.banner-mode=off",
          "--server.address=127.0.0.1",
          "--server.port=0",
          "--spring.datasource.url=" + catalogLogin.bareJdbcUrl(),
          "--spring.datasource.username=" + catalogLogin.user(),
          "--spring.datasource.password=" + catalogLogin.password(),
          "--spring.jpa.open-in-view=true",
          "--spring.jpa.hibernate.ddl-auto=update",
          "--spring.flyway.locations=classpath:db/{vendor}",
          "--spring.liquibase.change-log=classpath:db/postgresql/V1__items.sql",
          "--spring.liquibase.analytics-enabled=false",
          "--spring.session.jdbc.initialize-schema=always",
          "--spring.sql.init.mode=always",
          "--spring.sql.init.schema-locations=classpath:db/postgresql/V1__items.sql",
          "--spring.cache.type=caffeine",
          "--spring.cache.cache-names=notes,rates,futures",
          "--spring.cache.caffeine.spec=maximumSize=1000,recordStats",
          "--management.endpoints.web.exposure.include=health,rockpool,flyway,liquibase",
          "--management.endpoint.health.show-details=always",
          "--rockpool.max-connections-per-server=" + BUDGET,
          "--rockpool.tenants.shared-caches=rates");

  static final Tenants tenants = context.getBean(Tenants.class);
  static final TenantMigrations migrations = context.getBean(TenantMigrations.class);
  static final Shop.Desk desk = context.getBean(Shop.Desk.class);
  static final Items items = context.getBean(Items.class);
  static final DataSource catalogSource = context.getBean("catalogDataSource", DataSource.class);
  static final JdbcClient catalog = JdbcClient.create(catalogSource);

  static {
    catalog.sql("create table tenant (id text primary key, url text)").update();
  }

  /** Each has an item named like the tenant, and a child of that item. */
  static final String A = stocked();

  static final String B = stocked();

  private ShopFixture() {}

  static String register(String id, String url) {
    catalog
        .sql("insert into tenant values (?, ?) on conflict (id) do update set url = excluded.url")
        .params(id, url)
        .update();
    return id;
  }

  /** The tenant's id is its user name. */
  static String register(Tenant tenant) {
    return register(tenant.user(), tenant.url());
  }

  private static String stocked() {
    String id = register(server.newTenant());
    migrations.migrate(id);
    tenants.run(id, () -> items.save(new Item("child", items.save(new Item(id, null)))));
    return id;
  }
}
