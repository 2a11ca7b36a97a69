package io.rockpool.hibernate;

import static io.rockpool.hibernate.RockpoolHibernateTest.NO_CACHE;
import static io.rockpool.hibernate.RockpoolHibernateTest.PATIENCE;
import static io.rockpool.hibernate.RockpoolHibernateTest.server;
import static io.rockpool.hibernate.RockpoolHibernateTest.sql;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rockpool.PoolRegistry;
import io.rockpool.hibernate.RockpoolHibernateTest.Item;
import io.rockpool.tenant.Tenants;
import io.rockpool.testkit.Tenant;
import jakarta.persistence.EntityManagerFactory;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class SchemaTenantsTest {
  static final int BUDGET = 8;

  @Test
  void thousandRequestsOverTwoThousandSchemasCostAboutTheBudgetInLogins() throws Exception {
    Tenant login = server.newTenantWithDatabase();
    sql(
        login,
        """
        do $$ begin for i in 0..1999 loop
          execute format('create schema t%1$s; create table t%1$s.item as
            select 1::bigint as id, ''of t%1$s''::varchar(10) as name', i);
        end loop; end $$
        """);
    long before = loginsOnceAllHaveEnded(login);

    ExecutorService threads = Executors.newFixedThreadPool(2 * BUDGET);
    try (PoolRegistry pools =
        PoolRegistry.builder().maxConnections(BUDGET).acquireTimeout(PATIENCE).build()) {
      Tenants tenants = new Tenants(pools, id -> login.url() + "?currentSchema=" + id);
      try (EntityManagerFactory factory =
          RowTenantsTest.factory(Item.class, RockpoolHibernate.settings(tenants, NO_CACHE))) {
        List<String> ids = new Random(1).ints(1000, 0, 2000).mapToObj(i -> "t" + i).toList();
        List<Future<String>> answers =
            threads.invokeAll(ids.stream().map(id -> request(tenants, factory, id)).toList());
        for (int i = 0; i < ids.size(); i++) {
          assertThat(answers.get(i).get()).isEqualTo("of " + ids.get(i));
        }
      }
    } finally {
      threads.shutdown();
    }
    long logins = loginsOnceAllHaveEnded(login) - before;
    assertThat(logins).isBetween(1L, 2L * BUDGET);
  }

  static Callable<String> request(Tenants tenants, EntityManagerFactory factory, String id) {
    return () ->
        tenants.call(id, () -> factory.callInTransaction(items -> items.find(Item.class, 1L).name));
  }

  /** A backend has reported its session to the statistics by the time that it is gone. */
  static long loginsOnceAllHaveEnded(Tenant login) {
    await().atMost(PATIENCE).until(() -> server.sessions(login) == 0);
    return server.value(
        Long.class,
        "select sessions from pg_stat_database where datname = '%s'".formatted(login.database()));
  }
}
