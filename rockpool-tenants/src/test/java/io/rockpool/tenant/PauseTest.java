package io.rockpool.tenant;

import static io.rockpool.tenant.TenantsTest.a;
import static io.rockpool.tenant.TenantsTest.assertFails;
import static io.rockpool.tenant.TenantsTest.server;
import static io.rockpool.tenant.TenantsTest.userOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.rockpool.testkit.Tenant;
import java.sql.SQLException;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** The directory pauses or moves a tenant, and this process is not told. */
class PauseTest extends Fixture {
  volatile String url = a.url();
  volatile RuntimeException failure;
  final Tenants tenants =
      tenants(
          id -> {
            if (failure != null) {
              throw failure;
            }
            return url;
          });

  @Test
  void pauseIsNoOutageAndEndsAtOnce() throws SQLException {
    Tenants.Snapshot queued = tenants.call("t", tenants::snapshot);
    failure = new TenantPausedException("t");
    pass(Duration.ofMinutes(2));

    Throwable refusal = catchThrowable(() -> tenants.run("t", () -> {}));
    assertThat(refusal).isInstanceOf(TenantPausedException.class);
    assertThat(tenants.httpStatusOf(refusal)).hasValue(503);
    assertFails("57P03", () -> queued.call(() -> userOf(tenants)));

    failure = new IllegalStateException("outage");
    assertThatThrownBy(() -> tenants.run("t", () -> {})).hasMessage("outage");
    failure = null;
    assertThat(tenants.call("t", () -> userOf(tenants))).isEqualTo(a.user());
    assertThat(logged).isEmpty();
  }

  @Test
  void refusedLoginFindsThePause() throws SQLException {
    Tenant old = server.newTenantWithDatabase();
    url = old.url();
    tenants.run("t", () -> {});
    server.execute("revoke connect on database " + old.database() + " from public, " + old.user());
    failure = new TenantPausedException("t");
    assertFails("57P03", () -> tenants.call("t", () -> userOf(tenants)));
  }

  @Test
  void refusedStatementMakesTheNextScopeAskAgain() throws SQLException {
    Tenant old = server.newTenant();
    url = old.url();
    tenants.call("t", () -> userOf(tenants));
    url = a.url();
    assertFails("22012", () -> tenants.call("t", () -> value(tenants, "select 1 / 0")));
    assertThat(tenants.call("t", () -> userOf(tenants))).isEqualTo(old.user());

    assertFails("42P01", () -> tenants.call("t", () -> value(tenants, "table gone")));
    assertThat(tenants.call("t", () -> userOf(tenants))).isEqualTo(a.user());
  }

  @Test
  void refusedStatementDuringAnOutageKeepsTheLastAnswer() throws SQLException {
    assertFails("42P01", () -> tenants.call("t", () -> value(tenants, "table gone")));
    failure = new IllegalStateException("outage");
    assertThat(tenants.call("t", () -> userOf(tenants))).isEqualTo(a.user());
  }
}
