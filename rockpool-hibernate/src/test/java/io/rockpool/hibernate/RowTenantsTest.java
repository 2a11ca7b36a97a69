package io.rockpool.hibernate;

import static io.rockpool.hibernate.RockpoolHibernateTest.CACHES;
import static io.rockpool.hibernate.RockpoolHibernateTest.NO_CACHE;
import static io.rockpool.hibernate.RockpoolHibernateTest.PATIENCE;
import static io.rockpool.hibernate.RockpoolHibernateTest.server;
import static io.rockpool.hibernate.RockpoolHibernateTest.sql;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.rockpool.PoolRegistry;
import io.rockpool.tenant.Tenants;
import io.rockpool.testkit.Tenant;
import jakarta.persistence.Cacheable;
import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import org.hibernate.Session;
import org.hibernate.SessionFactory;
import org.hibernate.annotations.TenantId;
import org.hibernate.jpa.HibernatePersistenceConfiguration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Tenants whose rows share a table, and are told apart by a {@code @TenantId} column. */
class RowTenantsTest {
  static final String NOTES =
      "create table note (id bigint primary key, tenant text, body text);"
          + " create sequence note_seq increment 50";

  @Entity(name = "Note")
  @Cacheable
  static class Note {
    @Id @GeneratedValue Long id;
    @TenantId String tenant;
    String body;
  }

  @Entity(name = "Numbered")
  static class Numbered {
    @Id long id;
    @TenantId Long tenant;
  }

  @Entity(name = "Unique_id")
  static class WithUuid {
    @Id long id;
    @TenantId UUID tenant;
  }

  @Entity
  static class Dated {
    @Id long id;
    @TenantId LocalDate tenant;
  }

  final PoolRegistry pools = PoolRegistry.builder().build();
  Tenant login = server.newTenant();
  final Tenants tenants = new Tenants(pools, id -> id.equals("nobody") ? null : login.url());
  SessionFactory factory;

  @AfterEach
  void close() {
    if (factory != null) {
      factory.close();
    }
    pools.close();
  }

  @Test
  void eachTenantWritesItsIdAndSeesOnlyItsRows() throws SQLException {
    sql(login, NOTES);
    factory = factory(Note.class, RockpoolHibernate.settings(tenants, CACHES));
    long ofA = add("a", "kelp");
    long ofB = add("b's", "crab");
    assertThat(stored("string_agg(tenant || ' ' || body, ', ' order by id)", "note"))
        .isEqualTo("a kelp, b's crab");
    for (int i = 0; i < 2; i++) {
      assertThat(bodies("a")).containsExactly("kelp");
      assertThat(bodies("b's")).containsExactly("crab");
      assertThat(find("a", ofA).tenant).isEqualTo("a");
      assertThat(find("a", ofB)).isNull();
      assertThat(find("b's", ofA)).isNull();
    }
    int deleted = as("a", s -> s.createMutationQuery("delete from Note").executeUpdate());
    assertThat(deleted).isOne();

    for (String other : List.of("b's", "nobody")) {
      Note forged = new Note();
      forged.tenant = other;
      assertThatThrownBy(() -> persist("a", forged)).hasMessageContaining("tenant id differs");
    }
    assertThatThrownBy(() -> factory.inTransaction(session -> session.find(Note.class, ofB)))
        .hasStackTraceContaining("No tenant is set");
  }

  @Test
  void recreatedDatabaseInheritsNoCacheEntryAndNoSequenceBlock() throws SQLException {
    login = server.newTenantWithDatabase();
    sql(login, NOTES);
    factory = factory(Note.class, RockpoolHibernate.settings(tenants, CACHES));
    assertThat(add("a", "kelp")).isOne();
    assertThat(add("a", "kelp")).isEqualTo(2);
    await() // a query cached in the same instant as the last write counts as stale
        .pollInSameThread()
        .atMost(PATIENCE)
        .untilAsserted(
            () -> {
              sql(login, "update note set body = 'kelp'");
              assertThat(find("a", 1).body).isEqualTo("kelp");
              assertThat(bodies("a")).containsOnly("kelp");
              sql(login, "update note set body = 'changed'");
              assertThat(find("a", 1).body).isEqualTo("kelp");
              assertThat(bodies("a")).containsOnly("kelp");
            });

    server.execute("drop database " + login.database() + " with (force)");
    server.execute("create database " + login.database() + " owner " + login.user());
    sql(login, NOTES);
    assertThat(find("a", 1)).isNull();
    assertThat(bodies("a")).isEmpty();
    assertThat(add("a", "new")).isOne();
  }

  @Test
  void numericIdMustBeSpeltOneWay() throws SQLException {
    sql(login, "create table numbered (id bigint, tenant bigint)");
    factory = factory(Numbered.class, RockpoolHibernate.settings(tenants, NO_CACHE));
    persist("7", new Numbered());
    assertThat(stored("tenant::text", "numbered")).isEqualTo("7");
    assertThat(count("7", "Numbered")).isOne();
    assertThat(count("8", "Numbered")).isZero();
    for (String id : List.of("007", "+7", "seven", String.valueOf(Long.MIN_VALUE))) {
      assertThatThrownBy(() -> count(id, "Numbered")).hasMessageContaining("does not fit");
    }
  }

  @Test
  void uuidColumnsWork() throws SQLException {
    sql(login, "create table unique_id (id bigint, tenant uuid)");
    factory = factory(WithUuid.class, RockpoolHibernate.settings(tenants, NO_CACHE));
    String id = UUID.randomUUID().toString();
    persist(id, new WithUuid());
    assertThat(stored("tenant::text", "unique_id")).isEqualTo(id);
    assertThat(count(id, "Unique_id")).isOne();
    assertThat(count(UUID.randomUUID().toString(), "Unique_id")).isZero();
  }

  @Test
  void otherTypesAndReusedSettingsAreRefusedAtStartup() {
    Map<String, Object> settings = RockpoolHibernate.settings(tenants, NO_CACHE);
    assertThatThrownBy(() -> factory(Dated.class, settings))
        .hasStackTraceContaining("String, Long, Integer or UUID");
    factory = factory(Note.class, settings);
    assertThatThrownBy(() -> factory(RockpoolHibernateTest.Item.class, settings))
        .hasStackTraceContaining("once for each factory");
  }

  String stored(String expression, String table) {
    String query = "select %s from %s.%s".formatted(expression, login.user(), table);
    return server.value(String.class, query);
  }

  long add(String tenant, String body) {
    Note note = new Note();
    note.body = body;
    persist(tenant, note);
    return note.id;
  }

  void persist(String tenant, Object entity) {
    tenants.run(tenant, () -> factory.inTransaction(session -> session.persist(entity)));
  }

  Note find(String tenant, long id) {
    return as(tenant, session -> session.find(Note.class, id));
  }

  List<String> bodies(String tenant) {
    return as(
        tenant,
        s -> s.createQuery("select body from Note", String.class).setCacheable(true).list());
  }

  long count(String tenant, String entity) {
    return as(
        tenant, s -> s.createQuery("select count(*) from " + entity, Long.class).getSingleResult());
  }

  <T> T as(String tenant, Function<Session, T> work) {
    return tenants.call(tenant, () -> factory.fromTransaction(work));
  }

  static SessionFactory factory(Class<?> entity, Map<String, Object> settings) {
    return new HibernatePersistenceConfiguration("rows")
        .managedClass(entity)
        .properties(settings)
        .createEntityManagerFactory();
  }
}
