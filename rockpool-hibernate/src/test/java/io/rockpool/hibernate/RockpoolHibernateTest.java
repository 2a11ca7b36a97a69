package io.rockpool.hibernate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.rockpool.PoolRegistry;
import io.rockpool.tenant.Tenants;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import jakarta.persistence.Cacheable;
import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.hibernate.Session;
import org.hibernate.SessionFactory;
import org.hibernate.context.TenantIdentifierMismatchException;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.id.OptimizableGenerator;
import org.hibernate.jpa.HibernatePersistenceConfiguration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RockpoolHibernateTest {
  static final String SCHEMA =
      "create table item (id bigint primary key, name text); create sequence item_seq increment 50";
  static final Duration PATIENCE = Duration.ofSeconds(20);

  static final Map<String, String> NO_CACHE =
      Map.of("hibernate.cache.use_second_level_cache", "false");
  static final Map<String, String> CACHES =
      Map.of(
          "hibernate.cache.region.factory_class", "jcache",
          "hibernate.cache.use_query_cache", "true",
          "hibernate.javax.cache.missing_cache_strategy", "create",
          "hibernate.current_session_context_class", "thread",
          "hibernate.hbm2ddl.auto", "validate");

  static final PostgresServer server = PostgresServer.shared();
  static final Map<String, String> catalog = new ConcurrentHashMap<>();
  static final PoolRegistry pools = PoolRegistry.builder().build();
  static final Tenants tenants = new Tenants(pools, catalog::get, Duration.ofHours(1), 100);
  static final SessionFactory factory = factory(Item.class, CACHES);

  @Entity(name = "Item")
  @Cacheable
  static class Item {
    @Id @GeneratedValue Long id;
    String name;
  }

  @AfterAll
  static void close() {
    factory.close();
    pools.close();
  }

  @Test
  void sessionWithNoTenantGetsNoDatabase() {
    assertThatThrownBy(() -> factory.inTransaction(session -> session.find(Item.class, 1L)))
        .hasStackTraceContaining("No tenant is set");
  }

  @Test
  void secondLevelAndQueryCachesNeverCrossTenants() throws SQLException {
    Tenant a = onboard(server.newTenant(), "insert into item values (1, 'kelp')");
    Tenant b = onboard(server.newTenant(), "insert into item values (1, 'crab')");
    assertCached(a, "kelp");
    assertCached(b, "crab");
    assertThat(find(a)).isEqualTo("kelp");
    assertThat(names(a)).containsExactly("kelp");
  }

  @ParameterizedTest
  @CsvSource({"pooled, Pooled, 51", "pooled-lo, PooledLo, 1"})
  void sequenceBlocksNeverCrossTenants(String optimizer, String ours, long lastValue)
      throws SQLException {
    Tenant a = onboard(server.newTenant(), "");
    Tenant b = onboard(server.newTenant(), "alter sequence item_seq restart 1001");
    try (SessionFactory own =
        factory(
            Item.class,
            Map.of(
                "hibernate.id.optimizer.pooled.preferred",
                optimizer,
                "hibernate.cache.use_second_level_cache",
                "false"))) {
      assertThat(insert(own, a)).isEqualTo(1);
      assertThat(insert(own, b)).isBetween(952L, 1001L);
      assertThat(insert(own, a)).isEqualTo(2);
      assertThat(server.value(Long.class, "select last_value from " + a.user() + ".item_seq"))
          .isEqualTo(lastValue);
      OptimizableGenerator generator =
          (OptimizableGenerator)
              own.unwrap(SessionFactoryImplementor.class)
                  .getMappingMetamodel()
                  .getEntityDescriptor(Item.class)
                  .getGenerator();
      assertThat(generator.getOptimizer().getClass().getSimpleName()).isEqualTo(ours);
    }
  }

  @Test
  void tenantStuckOnItsSequenceHoldsUpNoOther() throws Exception {
    Tenant stuck = onboard(server.newTenant(), "");
    Tenant other = onboard(server.newTenant(), "");
    CompletableFuture<Long> blocked;
    try (Connection lock = stuck.open();
        Statement statement = lock.createStatement()) {
      statement.execute("begin; alter sequence item_seq restart 1");
      blocked = insertOnNewThread(stuck);
      await()
          .atMost(PATIENCE)
          .until(
              () ->
                  server.value(Long.class, "select count(*) from pg_locks where not granted") > 0);
      assertThat(insertOnNewThread(other)).succeedsWithin(PATIENCE);
    }
    assertThat(blocked).succeedsWithin(PATIENCE);
  }

  @Test
  void offboardingLeavesNothingEvenToTheSameSchema() throws SQLException {
    Tenant tenant = onboard(server.newTenant(), "");
    useCachesAndBlocks(tenant);
    tenants.offboard(
        tenant.user(), PATIENCE, () -> sql(tenant, "drop table item; drop sequence item_seq"));
    onboard(tenant, "");
    assertBrandNew(tenant);
  }

  @Test
  void databaseRecreatedByAnotherProcessAtTheSameUrlInheritsNothing() throws SQLException {
    Tenant tenant = onboard(server.newTenantWithDatabase(), "");
    useCachesAndBlocks(tenant);
    server.execute("drop database " + tenant.database() + " with (force)");
    server.execute("create database " + tenant.database() + " owner " + tenant.user());
    onboard(tenant, "");

    assertThatThrownBy(() -> insert(factory, tenant)).hasStackTraceContaining("was replaced");
    assertBrandNew(tenant);
  }

  @Test
  void sessionStaysWithItsTenantOrFails() throws SQLException {
    Tenant a = onboard(server.newTenant(), "insert into item values (1, 'kelp')");
    Tenant b = onboard(server.newTenant(), "insert into item values (1, 'crab')");
    try (Session ofA = tenants.call(a.user(), factory::openSession)) {
      assertThat(tenants.call(b.user(), () -> ofA.find(Item.class, 1L).name)).isEqualTo("kelp");
    }
    try (Session current = tenants.call(a.user(), factory::getCurrentSession)) {
      current.beginTransaction();
      assertThatThrownBy(() -> tenants.call(b.user(), factory::getCurrentSession))
          .isInstanceOf(TenantIdentifierMismatchException.class);
      assertThat(current.isOpen()).isTrue();
    }
  }

  /** A framework that keeps the session on the thread would hand it to the inner tenant's code. */
  @Test
  void sessionRefusesAnotherTenantInsideItsOwnScope() throws SQLException {
    Tenant a = onboard(server.newTenant(), "");
    Tenant b = onboard(server.newTenant(), "");
    useCachesAndBlocks(a);
    List<Consumer<Session>> uses =
        List.of(
            session -> session.find(Item.class, 1L),
            session -> session.persist(new Item()),
            session -> session.merge(new Item()),
            session -> session.createQuery("select name from Item", String.class).list(),
            ConnectionsTest::user);
    for (Consumer<Session> use : uses) {
      Consumer<Session> asB = session -> tenants.run(b.user(), () -> use.accept(session));
      assertThatThrownBy(() -> tenants.run(a.user(), () -> factory.inTransaction(asB)))
          .hasStackTraceContaining("belongs to tenant");
    }
    assertThat(names(a)).hasSize(2);
  }

  static void useCachesAndBlocks(Tenant tenant) throws SQLException {
    assertThat(insert(factory, tenant)).isEqualTo(1);
    assertCached(tenant, "new");
    assertThat(insert(factory, tenant)).isEqualTo(2);
    assertThat(names(tenant)).hasSize(2);
  }

  static void assertBrandNew(Tenant tenant) {
    assertThat(find(tenant)).isNull();
    assertThat(names(tenant)).isEmpty();
    assertThat(insert(factory, tenant)).isEqualTo(1);
  }

  /** Both caches go on answering after the row has changed behind Hibernate's back. */
  static void assertCached(Tenant tenant, String name) throws SQLException {
    await() // a query cached in the same instant as the last write counts as stale
        .pollInSameThread()
        .atMost(PATIENCE)
        .untilAsserted(
            () -> {
              sql(tenant, "update item set name = '" + name + "'");
              assertThat(find(tenant)).isEqualTo(name);
              assertThat(names(tenant)).containsExactly(name);
              sql(tenant, "update item set name = 'changed'");
              assertThat(find(tenant)).isEqualTo(name);
              assertThat(names(tenant)).containsExactly(name);
            });
  }

  static String find(Tenant tenant) {
    Item item = as(factory, tenant, session -> session.find(Item.class, 1L));
    return item == null ? null : item.name;
  }

  static List<String> names(Tenant tenant) {
    return as(
        factory,
        tenant,
        s -> s.createQuery("select name from Item", String.class).setCacheable(true).list());
  }

  static long insert(SessionFactory sessions, Tenant tenant) {
    Item item = new Item();
    item.name = "new";
    tenants.run(tenant.user(), () -> sessions.inTransaction(session -> session.persist(item)));
    return item.id;
  }

  static CompletableFuture<Long> insertOnNewThread(Tenant tenant) {
    return CompletableFuture.supplyAsync(
        () -> insert(factory, tenant), task -> new Thread(task).start());
  }

  static <T> T as(SessionFactory sessions, Tenant tenant, Function<Session, T> work) {
    return tenants.call(tenant.user(), () -> sessions.fromTransaction(work));
  }

  static Tenant onboard(Tenant tenant, String data) throws SQLException {
    sql(tenant, SCHEMA + ";" + data);
    catalog.put(tenant.user(), tenant.url());
    return tenant;
  }

  static void sql(Tenant tenant, String sql) throws SQLException {
    try (Connection connection = tenant.open();
        Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  static SessionFactory factory(Class<?> entity, Map<String, String> settings) {
    return new HibernatePersistenceConfiguration("test")
        .managedClass(entity)
        .properties(RockpoolHibernate.settings(tenants, settings))
        .createEntityManagerFactory();
  }
}
