package io.rockpool.tenant;

import io.rockpool.internal.jdbc.Watcher;
import java.sql.SQLException;
import java.util.Set;

/**
 * Watches one borrowed connection: for use under another tenant, and for signs that its own has
 * been moved. It must not lead to the connection, or a forgotten one could not be collected.
 */
record ConnectionWatcher(Scopes scopes, Tenant tenant, Answer answer, Scopes.Tie tie)
    implements Watcher {
  /**
   * How a server turns away a tenant that has left: a privilege is revoked, a table or schema is
   * gone, the database is read-only, or the session is terminated.
   */
  private static final Set<String> MOVED = Set.of("42501", "42P01", "3F000", "25006", "57P01");

  @Override
  public void beforeStatement() throws SQLException {
    scopes.checkUse(tenant, tie);
  }

  @Override
  public void failed(SQLException failure) {
    if (failure.getSQLState() != null && MOVED.contains(failure.getSQLState())) {
      tenant.doubted = answer;
    }
  }
}
