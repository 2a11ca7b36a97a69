package io.rockpool.internal.target;

import io.rockpool.ConnectionReport.Reason;
import org.jspecify.annotations.Nullable;

/**
 * Carries the reason for a failed login up through pgjdbc and the JDK, which wrap an exception and
 * decide by its type. So it leaves the type alone, and rides along as a suppressed exception.
 */
public final class Fault extends Exception {
  private static final long serialVersionUID = 1;

  private final Reason reason;

  private Fault(Reason reason) {
    super(reason.name(), null, false, false);
    this.reason = reason;
  }

  public static <T extends Throwable> T because(Reason reason, T error) {
    error.addSuppressed(new Fault(reason));
    return error;
  }

  /** Returns the reason that the error or one of its causes carries, or else the fallback. */
  public static Reason in(@Nullable Throwable error, Reason fallback) {
    for (; error != null; error = error.getCause()) {
      for (Throwable suppressed : error.getSuppressed()) {
        if (suppressed instanceof Fault fault) {
          return fault.reason;
        }
      }
    }
    return fallback;
  }
}
