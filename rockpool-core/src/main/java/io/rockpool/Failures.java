package io.rockpool;

import io.rockpool.pool.Pool;
import io.rockpool.pool.Request;
import io.rockpool.pool.Server;
import io.rockpool.pool.Slot;
import io.rockpool.target.Address;
import io.rockpool.target.Target;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLTimeoutException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/** The registry's own errors. One may name the caller's target, and never another tenant's. */
final class Failures {
  private static final String TIMEOUT = "HYT00";

  private Failures() {}

  static SQLException registryClosed() {
    return new SQLNonTransientConnectionException("The registry is closed", "08003");
  }

  static SQLException handleClosed() {
    return new SQLNonTransientConnectionException("The handle is closed", "08003");
  }

  static SQLException noTarget(@Nullable Object given) {
    String what = given == null ? "no target" : "a " + given.getClass().getName();
    return new SQLNonTransientConnectionException(
        "The routing supplier gave " + what + "; it must give a String or a ConnectionString",
        "22004");
  }

  static SQLException interrupted() {
    return new SQLException("Interrupted while waiting", "57014");
  }

  static SQLException full(Settings settings) {
    int limit = settings.limits().maxPools();
    return new SQLTransientConnectionException(
        ("The registry is full: all %d pools are active (maxPools=%d). Try again, close handles"
                + " sooner, or raise maxPools.")
            .formatted(limit, limit),
        "53400");
  }

  static SQLException draining(Target target) {
    return new SQLTransientConnectionException(
        "The database of " + target + " is drained, and takes no new work", "57P03");
  }

  static SQLException drainTimedOut(Target target, Duration timeout) {
    return new SQLTimeoutException(
        "The database of %s still had connections in use after %d ms, and is not drained"
            .formatted(target, timeout.toMillis()),
        TIMEOUT);
  }

  static SQLException unanswered(Address host) {
    return new SQLTransientConnectionException(
        "Cannot connect to " + host + ": it did not answer in time", "08001");
  }

  /** Takes only the text: the cause is another caller's, who may add to it. */
  static SQLException resting(Exception lastFailure) {
    return new SQLTransientConnectionException(
        lastFailure.getMessage() + " (a moment ago; it will be tried again shortly)", "08001");
  }

  /** The error of a login with the same credentials, as this caller's own. */
  static SQLException likewise(SQLException error) {
    return new SQLException(error.getMessage(), error.getSQLState(), error);
  }

  /** Names the limit that was in the way. */
  static SQLException timedOut(Engine engine, Request request, @Nullable SQLException tooMany) {
    String start =
        "No connection for %s within %d ms (acquireTimeout)"
            .formatted(request.pool().target(), engine.settings.acquireTimeout().toMillis());
    if (!request.hasAsked()) {
      return new SQLTransientConnectionException(start, TIMEOUT);
    }
    return engine.pools.inspect(
        (pools, servers, all, now) -> {
          Server server = request.server();
          String limit = reachedLimit(engine.settings, request.pool(), server, all);
          if (limit == null && (tooMany != null || server.isThrottled())) {
            return new SQLTransientConnectionException(
                start + ": the server has too many connections", "53300", tooMany);
          }
          if (limit == null && (server.isSilent() || !server.isReachable())) {
            return unanswered(server.address());
          }
          String cause = limit == null ? "logins to " + server.address() + " are too slow" : limit;
          return new SQLTransientConnectionException(
              "%s: %s; %d others are waiting for that server%s"
                  .formatted(start, cause, server.waiting(), nesting(all)),
              TIMEOUT,
              tooMany);
        });
  }

  private static @Nullable String reachedLimit(
      Settings settings, Pool pool, Server server, Collection<Slot> all) {
    int total = settings.limits().maxConnections();
    if (!server.isSilent() && pool.slots().size() >= pool.size()) {
      return usage("its pool", pool.slots(), "poolSize", pool.size());
    }
    if (!server.isSilent() && server.slots().size() >= server.limit()) {
      return usage("its server", server.slots(), "maxConnectionsPerServer", server.limit());
    }
    return !server.isSilent() && all.size() >= total
        ? usage("the registry", all, "maxConnections", total)
        : null;
  }

  private static String usage(String who, Collection<Slot> slots, String setting, int limit) {
    RegistryStats.Usage usage = Snapshots.usage(slots);
    return "%s has %d connections, %d of them borrowed (%s=%d)"
        .formatted(who, usage.total(), usage.borrowed(), setting, limit);
  }

  private static String nesting(Collection<Slot> all) {
    long thread = Thread.currentThread().getId();
    long held =
        all.stream()
            .filter(slot -> slot.state() == Slot.BORROWED && Pooled.in(slot).borrowerId == thread)
            .count();
    return held == 0
        ? ""
        : (". This is a nested borrow: this thread already holds %d, and may be waiting for itself."
                + " Use the connection it has, or raise the limit.")
            .formatted(held);
  }
}
