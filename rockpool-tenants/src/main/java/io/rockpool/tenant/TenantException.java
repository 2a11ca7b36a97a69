package io.rockpool.tenant;

import java.sql.SQLException;

/**
 * A tenant could not be looked up or reached, at a place that cannot throw {@link SQLException}.
 */
public sealed class TenantException extends RuntimeException
    permits UnknownTenantException, TenantPausedException {
  private static final long serialVersionUID = 1L;

  TenantException(SQLException cause) {
    super(cause.getMessage(), cause);
  }

  static TenantException of(SQLException cause) {
    if (cause instanceof Tenant.Paused) {
      return new TenantPausedException(cause);
    }
    return cause instanceof Tenant.Unknown
        ? new UnknownTenantException(cause)
        : new TenantException(cause);
  }
}
