package io.rockpool.quarkus.deployment;

import static io.quarkus.narayana.jta.QuarkusTransaction.requiringNew;
import static io.quarkus.narayana.jta.QuarkusTransaction.suspendingExisting;
import static io.rockpool.quarkus.deployment.Shop.sql;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.agroal.api.AgroalDataSource;
import io.quarkus.test.QuarkusUnitTest;
import io.rockpool.PoolRegistry;
import io.rockpool.quarkus.deployment.shop.Item;
import io.rockpool.tenant.TenantDirectory;
import io.rockpool.tenant.Tenants;
import jakarta.enterprise.context.control.ActivateRequestContext;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import jakarta.transaction.TransactionManager;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import javax.sql.DataSource;
import org.hibernate.StatelessSession;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An application with schema tenants, whose catalog is on Quarkus's default Agroal source. */
class ExtensionTest {
  @RegisterExtension
  static final QuarkusUnitTest application =
      new QuarkusUnitTest()
          .withApplicationRoot(jar -> jar.addClasses(Item.class, Shop.class, Directory.class))
          .overrideConfigKey("quarkus.datasource.db-kind", "postgresql")
          .overrideConfigKey("quarkus.datasource.jdbc.driver", "org.postgresql.Driver")
          .overrideConfigKey("quarkus.datasource.jdbc.url", Shop.url())
          .overrideConfigKey("quarkus.devservices.enabled", "false")
          .overrideConfigKey("rockpool.pool-size", "2")
          .overrideConfigKey("rockpool.tenants.refresh-after", "0s");

  @Singleton
  static class Directory implements TenantDirectory {
    @Inject AgroalDataSource catalog;

    @Override
    public String url(String tenant) {
      boolean known = sql(catalog, "select nspname from pg_namespace").contains(tenant);
      return known ? Shop.url() + "&currentSchema=" + tenant : null;
    }
  }

  @Inject Tenants tenants;
  @Inject PoolRegistry pools;
  @Inject DataSource source;
  @Inject AgroalDataSource catalog;
  @Inject StatelessSession stateless;
  @Inject TransactionManager manager;

  @BeforeEach
  void createTenants() {
    List.of("acme", "zenith").forEach(Shop::recreate);
  }

  @AfterEach
  void nothingIsLeftOpen() {
    assertThat(pools.stats().usage().borrowed()).isZero();
    assertThat(sql("select query from pg_stat_activity where state like 'idle in trans%'"))
        .isEmpty();
  }

  @Test
  void hibernateAndJdbcCommitAsOne() {
    inTransaction(
        "acme",
        () -> {
          Item.add("kelp");
          Item.flush();
          sql(source, "insert into item select -1, name || '!' from item where name = 'kelp'");
          Item.add("crab");
          assertThat(added("acme")).isEmpty();
        });

    assertThat(added("acme")).containsExactly("crab", "kelp", "kelp!");
    assertThat(sql("select distinct xmin::text from acme.item where id <> 0")).hasSize(1);
    assertThat(added("zenith")).isEmpty();
    assertThat(pools.stats().limits().poolSize()).isEqualTo(2);
  }

  @Test
  void aFailureRollsBothBack() {
    Runnable failing =
        () -> {
          sql(source, "insert into item values (-1, 'crab')");
          Item.add("kelp");
          Item.flush();
          throw new ArithmeticException();
        };

    assertThatThrownBy(() -> inTransaction("acme", failing))
        .isInstanceOf(ArithmeticException.class);
    assertThat(added("acme")).isEmpty();
  }

  @Test
  void aCommitThatTheServerRefusesFails() {
    assertThatThrownBy(() -> inTransaction("acme", () -> Item.add("of acme")))
        .hasStackTraceContaining("item_name_key");

    Runnable swallowing =
        () -> {
          sql(source, "insert into item values (-1, 'crab')");
          assertThatThrownBy(() -> sql(source, "select 1 / 0"));
        };
    assertThatThrownBy(() -> inTransaction("acme", swallowing))
        .hasStackTraceContaining("division by zero");
    assertThat(added("acme")).isEmpty();
  }

  @Test
  void aConnectionCannotEndItsTransaction() throws Exception {
    tenants.run(
        "acme",
        () -> {
          manager.begin();
          Connection connection = source.getConnection();
          try (connection) {
            sql(source, "insert into item values (-1, 'crab')");
            assertThatThrownBy(connection::commit).hasMessageContaining("JTA");
            assertThatThrownBy(() -> connection.setAutoCommit(true)).hasMessageContaining("JTA");
            assertThatThrownBy(connection::rollback).hasMessageContaining("JTA");
            connection.rollback(connection.setSavepoint());
          }
          assertThatThrownBy(connection::createStatement).hasMessageContaining("closed");
          manager.rollback();
        });
    assertThat(added("acme")).isEmpty();
  }

  @Test
  void aTimeoutCancelsTheStatementAndNothingAutoCommitsAfterIt() {
    Runnable slow =
        () -> {
          sql(source, "insert into item values (-1, 'before')");
          assertThatThrownBy(() -> sql(source, "select pg_sleep(30)"));
          assertThatThrownBy(() -> sql(source, "insert into item values (-2, 'after')"));
          throw new ArithmeticException();
        };

    assertThatThrownBy(() -> tenants.run("acme", () -> requiringNew().timeout(1).run(slow)))
        .isInstanceOf(ArithmeticException.class);
    await().until(() -> pools.stats().usage().borrowed() == 0);
    assertThat(added("acme")).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aSecondResourceIsRefusedAndNeitherCommits(boolean tenantFirst) {
    Runnable both =
        () -> {
          sql(tenantFirst ? source : catalog, "insert into acme.item values (-1, 'first')");
          sql(tenantFirst ? catalog : source, "insert into acme.item values (-2, 'second')");
        };

    assertThatThrownBy(() -> inTransaction("acme", both))
        .hasStackTraceContaining("second resource");
    assertThat(added("acme")).isEmpty();
  }

  @Test
  void anotherTenantNeedsATransactionOfItsOwn() {
    inTransaction(
        "acme",
        () -> {
          assertThatThrownBy(() -> tenants.run("zenith", () -> Item.findById(0L)))
              .hasMessageContaining("belongs to another tenant");
          Item own = Item.findById(0L);
          suspendingExisting().run(() -> inTransaction("zenith", () -> Item.add(own.name)));
          Item.add("kelp");
        });

    assertThat(added("zenith")).containsExactly("of acme");
    assertThat(added("acme")).containsExactly("kelp");
  }

  @Test
  void aTransactionAroundTheScopeCommitsForItsFirstTenantOnly() {
    requiringNew()
        .run(
            () -> {
              tenants.run("acme", () -> Item.add("kelp"));
              assertThatThrownBy(() -> tenants.run("zenith", () -> Item.add("crab")))
                  .hasMessageContaining("belongs to another tenant");
            });

    assertThat(added("acme")).containsExactly("kelp");
    assertThat(added("zenith")).isEmpty();
  }

  @Test
  @ActivateRequestContext
  void oneRequestReadsEachTenantsOwnEntities() {
    for (String tenant : List.of("acme", "zenith", "acme")) {
      tenants.run(
          tenant,
          () -> {
            assertThat(Item.<Item>findById(0L).name).isEqualTo("of " + tenant);
            assertThat(stateless.get(Item.class, 0L).name).isEqualTo("of " + tenant);
          });
    }
    assertThatThrownBy(() -> Item.findById(0L)).hasStackTraceContaining("No tenant is set");
    assertThatThrownBy(source::getConnection).hasMessageContaining("No tenant is set");
  }

  @Test
  void cacheEntriesAndSequenceBlocksBelongToOneLifeOfATenant() {
    for (String tenant : List.of("acme", "zenith")) {
      inTransaction(tenant, () -> assertThat(Item.add("kelp")).isOne());
      assertThat(nameOfFirst(tenant)).isEqualTo("of " + tenant);
    }
    sql("update acme.item set name = 'unseen' where id = 0");
    assertThat(nameOfFirst("acme")).as("cached").isEqualTo("of acme");

    Shop.recreate("acme");
    sql("update acme.item set name = 'reborn'");

    assertThat(nameOfFirst("acme")).isEqualTo("reborn");
    inTransaction("acme", () -> assertThat(Item.add("kelp")).isOne());
  }

  @Test
  void offboardingEmptiesTheCache() throws SQLException {
    assertThat(nameOfFirst("acme")).isEqualTo("of acme");

    tenants.offboard("acme", Duration.ofSeconds(10), () -> sql("update acme.item set name = 'x'"));

    assertThat(nameOfFirst("acme")).isEqualTo("x");
  }

  private String nameOfFirst(String tenant) {
    return tenants.call(tenant, () -> Item.<Item>findById(0L).name);
  }

  private void inTransaction(String tenant, Runnable work) {
    tenants.run(tenant, () -> requiringNew().run(work));
  }

  private static List<String> added(String tenant) {
    return sql("select name from " + tenant + ".item where id <> 0 order by name");
  }
}
