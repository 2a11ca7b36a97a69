package io.rockpool.tenant;

import java.sql.SQLException;

/**
 * The tenant exists, and must do no work for now, for instance because it is being moved. A {@link
 * TenantDirectory} throws it to say so. That answer is not remembered, so work resumes as soon as
 * the directory has a string again.
 */
public final class TenantPausedException extends TenantException {
  private static final long serialVersionUID = 1L;

  /** Says that {@code tenant} is paused. */
  public TenantPausedException(String tenant) {
    this(new Tenant.Paused(tenant));
  }

  TenantPausedException(SQLException cause) {
    super(cause);
  }
}
