package io.rockpool.isolation;

import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import org.postgresql.util.PasswordUtil;

/** For tests that open a fresh connection to judge each answer. */
public final class QuickLogins {
  private QuickLogins() {}

  /** A role that owns a new database, and whose password takes one round of hashing to check. */
  public static Tenant withDatabase(PostgresServer server) {
    Tenant tenant = server.newTenantWithDatabase();
    String verifier =
        PasswordUtil.encodeScramSha256(tenant.password().toCharArray(), 1, new byte[16]);
    server.execute("alter role %s password '%s'".formatted(tenant.user(), verifier));
    return tenant;
  }
}
