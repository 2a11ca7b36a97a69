package io.rockpool.tenant;

import static io.rockpool.tenant.TenantsTest.a;
import static io.rockpool.tenant.TenantsTest.assertFails;
import static io.rockpool.tenant.TenantsTest.b;
import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** One tenant's connection is used while another is current, as a thread-bound one would be. */
class OtherTenantTest extends Fixture {
  static final String REFUSED = "25000";

  final Tenants tenants = tenants(Map.of("a", a.url(), "b", b.url())::get);

  @Test
  void everyKindOfStatementIsRefusedAndTheTransactionGoesOn() throws SQLException {
    Tenants.Snapshot none = tenants.snapshot();
    try (TenantScope scope = tenants.open("a");
        Connection ofA = tenants.dataSource().getConnection();
        Statement plain = ofA.createStatement()) {
      ofA.setAutoCommit(false);
      plain.execute("create temporary table note (body text)");
      PreparedStatement prepared = ofA.prepareStatement("insert into note values ('x')");
      prepared.addBatch();
      plain.addBatch("insert into note values ('x')");
      tenants.run(
          "b",
          () -> {
            assertFails(REFUSED, () -> plain.executeQuery("select 1"));
            assertFails(REFUSED, () -> ofA.prepareStatement("select 1").executeQuery());
            assertFails(REFUSED, () -> ofA.prepareCall("{call now()}").execute());
            assertFails(REFUSED, prepared::executeUpdate);
            assertFails(REFUSED, prepared::executeBatch);
            assertFails(REFUSED, plain::executeBatch);
            assertThat(tenants.call("a", () -> first(ofA, "select count(*) from note")))
                .isEqualTo("0");
          });
      assertFails(REFUSED, () -> none.call(() -> plain.execute("select 1")));
      assertThat(prepared.executeUpdate()).isOne();
      tenants.run("b", ofA::commit);
      assertThat(first(ofA, "select count(*) from note")).isEqualTo("1");
    }
  }

  @Test
  void connectionThatOutlivesItsScopeWorksUnderNoTenantOnly() throws SQLException {
    try (Connection ofA = tenants.call("a", tenants.dataSource()::getConnection)) {
      assertThat(first(ofA, "select current_user")).isEqualTo(a.user());
      assertFails(REFUSED, () -> tenants.call("b", () -> first(ofA, "select 1")));
    }
  }

  @Test
  void stageInsideAWrappedTaskCannotUseThatTasksConnection() throws SQLException {
    CompletableFuture<Connection> shared = new CompletableFuture<>();
    var stage = shared.thenAccept(bound -> assertFails(REFUSED, () -> first(bound, "select 1")));
    tenants
        .call("a", tenants::snapshot)
        .call(
            () -> {
              try (Connection ofA = tenants.dataSource().getConnection()) {
                shared.complete(ofA);
                return first(ofA, "select 1");
              }
            });
    assertThat(stage).isCompleted();
  }

  @Test
  void namedDataSourceWorksUnderAnyTenant() throws SQLException {
    try (TenantScope scope = tenants.open("a");
        Connection ofA = tenants.dataSource("a").getConnection();
        Connection ofB = tenants.dataSource("b").getConnection()) {
      assertThat(first(ofB, "select current_user")).isEqualTo(b.user());
      assertThat(tenants.call("b", () -> first(ofA, "select current_user"))).isEqualTo(a.user());
    }
    assertFails("22004", tenants.dataSource("nobody")::getConnection);
  }

  static String first(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery(sql)) {
      row.next();
      return row.getString(1);
    }
  }
}
