package io.rockpool.internal.registry;

import io.rockpool.PoolRegistry;
import io.rockpool.internal.pool.Request;
import io.rockpool.internal.target.Target;
import java.sql.SQLException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Everything that the registry logs. None of it runs under the state machine's lock. */
final class Log {
  private static final Logger LOG = LoggerFactory.getLogger(PoolRegistry.class);

  private Log() {}

  static void poolCount(Request admitted, Settings settings) {
    int maxPools = settings.limits().maxPools();
    if (admitted.crossedThreshold()) {
      LOG.warn(
          "The registry has reached poolWarningThreshold={}; past maxPools={} it evicts the least"
              + " recently used pool",
          settings.poolWarningThreshold(),
          maxPools);
    }
    if (admitted.overflowed()) {
      LOG.warn(
          "Every pool is active, so the registry overflows maxPools={} until some go inactive",
          maxPools);
    }
  }

  static void leakedHandles(String target, int handles) {
    LOG.warn("Leak: {} handle(s) on {} were garbage collected but never closed", handles, target);
  }

  static void leakedConnection(Target target, Borrower by, boolean closed) {
    LOG.warn(
        "Leak: a connection to {}, borrowed by thread '{}', was garbage collected but never"
            + " closed. {}",
        name(target, by.tenant),
        by.thread,
        closed ? "It is closed now." : "It was unwrapped and may be in use, so it keeps its slot.",
        by.stack);
  }

  static void heldLong(Target target, Borrower by, Duration held) {
    LOG.warn(
        "Possible leak: thread '{}' borrowed a connection to {} {} s ago (leakWarningAfter)",
        by.thread,
        name(target, by.tenant),
        held.toSeconds(),
        by.stack);
  }

  /** Adds the tenant, whose id may come from a request and must not forge a log line. */
  static String name(Object subject, @Nullable String tenant) {
    String id = tenant == null ? null : tenant.replaceAll("[\\p{C}\\p{Zl}\\p{Zp}\"]", "?");
    return subject + (id == null ? "" : " (tenant \"" + id + "\")");
  }

  /** This leaves out the cause's message, which may quote the borrower's data. */
  static void uncleanable(Target target, Exception cause) {
    LOG.debug(
        "Discarding a connection to {} that could not be cleaned: {}",
        target,
        cause instanceof SQLException e ? e.getSQLState() : cause.getClass().getName());
  }

  static void cutOff(int connections, Duration closeTimeout) {
    LOG.warn(
        "Closing {} connection(s) still borrowed after {} ms (closeTimeout)",
        connections,
        closeTimeout.toMillis());
  }

  static void sweepFailed(Throwable cause) {
    LOG.error("Housekeeping failed, and will run again", cause);
  }
}
