package io.rockpool.tenant;

import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLTransientConnectionException;
import java.util.OptionalInt;

/** The statuses of {@link Tenants#httpStatusOf}. */
final class HttpStatus {
  /** Bounds the search of a chain of causes, which can be circular. */
  private static final int MAX_CAUSES = 50;

  private HttpStatus() {}

  static OptionalInt of(Throwable failure, boolean hasTenant) {
    Throwable cause = failure;
    for (int i = 0; cause != null && i < MAX_CAUSES; i++, cause = cause.getCause()) {
      if (cause instanceof Tenant.Unknown) {
        return OptionalInt.of(404);
      }
      if (!hasTenant
          && cause instanceof SQLNonTransientConnectionException refusal
          && Tenant.NO_TARGET.equals(refusal.getSQLState())) {
        return OptionalInt.of(400);
      }
      if (cause instanceof SQLTransientConnectionException) {
        return OptionalInt.of(503);
      }
    }
    return OptionalInt.empty();
  }
}
