package io.rockpool.tenant;

import java.sql.SQLException;

/** The {@link TenantDirectory} does not know the tenant. */
public final class UnknownTenantException extends TenantException {
  private static final long serialVersionUID = 1L;

  UnknownTenantException(SQLException cause) {
    super(cause);
  }
}
