package io.rockpool.tenant;

import static io.rockpool.tenant.TenantsTest.PATIENCE;
import static io.rockpool.tenant.TenantsTest.assertFails;
import static io.rockpool.tenant.TenantsTest.server;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.Database;
import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tenants that share a database and a login. */
class NeighboursTest extends Fixture {
  @ParameterizedTest
  @CsvSource({"currentSchema=, show search_path", "options=-c%20app.tenant%3D, show app.tenant"})
  void offboardingOneLeavesTheOthersWorking(String parameter, String who) throws SQLException {
    Tenant login = server.newTenant();
    Tenants tenants = tenants(id -> login.url() + "?" + parameter + id);
    try (Connection running = tenants.call("gone", tenants.dataSource()::getConnection)) {
      assertFails("HYT00", () -> tenants.offboard("gone", Duration.ofMillis(50), () -> {}));
      assertThat(running.isValid(10)).isTrue();
    }
    try (Connection neighbours = tenants.call("busy", tenants.dataSource()::getConnection);
        Database catalog = pools.connect(login.url())) {
      tenants.offboard(
          "gone",
          PATIENCE,
          () -> {
            assertFails("57P03", () -> tenants.call("gone", () -> value(tenants, who)));
            assertThat(tenants.call("busy", () -> value(tenants, who))).isEqualTo("busy");
            assertThat(tenants.call("new", () -> value(tenants, who))).isEqualTo("new");
            assertThat(catalog.query("select 1")).hasSize(1);
          });
      assertThat(neighbours.isValid(10)).isTrue();
    }
  }

  @Test
  void schemaMadeAgainAfterOffboardingGetsANewKeyAndItsNeighbourKeepsItsOwn() throws SQLException {
    Tenant login = server.newTenant();
    String one = login.user() + "_one";
    String two = login.user() + "_two";
    String create = "create schema %s authorization " + login.user() + ";";
    server.execute(create.formatted(one) + create.formatted(two));
    Tenants tenants = tenants(id -> login.url() + "?currentSchema=" + id);
    TenantKey first = tenants.call(one, tenants::key);
    TenantKey neighbours = tenants.call(two, tenants::key);
    assertThat(first.database()).isNotEqualTo(neighbours.database());

    tenants.offboard(one, PATIENCE, () -> server.execute("drop schema " + one));
    server.execute(create.formatted(one));
    assertFails("57P03", () -> tenants.connect(first));
    assertThat(tenants.call(one, tenants::key).differsOnlyByRestart(first)).isFalse();
    assertThat(tenants.call(one, tenants::key)).isNotEqualTo(first);
    tenants.connect(neighbours).close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"currentSchema=app", "application_name=shop"})
  void databaseOfALoneTenantCanBeDroppedWhateverItsStringSets(String setting) throws SQLException {
    Tenant login = server.newTenantWithDatabase();
    Tenants tenants = tenants(id -> login.url() + "?" + setting);
    tenants.call("t", () -> value(tenants, "select 1"));
    try (Database migrations =
        pools.connect(server.superuser().withDatabase(login.database()).url())) {
      migrations.query("select 1");
    }
    tenants.offboard("t", PATIENCE, () -> server.execute("drop database " + login.database()));
    String count = "select count(*) from pg_database where datname = '%s'";
    assertThat(server.value(Long.class, count.formatted(login.database()))).isZero();
  }
}
