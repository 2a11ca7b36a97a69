package io.rockpool.internal.registry;

import io.rockpool.RegistryStats;
import io.rockpool.internal.pool.Pool;
import io.rockpool.internal.pool.Request;
import io.rockpool.internal.pool.Server;
import io.rockpool.internal.pool.Slot;
import io.rockpool.internal.target.Address;
import io.rockpool.internal.target.Target;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLTimeoutException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.Collection;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The registry's own errors. One may name the caller's target, and never another tenant's. */
public final class Failures {
  private static final String TIMEOUT = "HYT00";

  private Failures() {}

  static SQLException registryClosed() {
    return new SQLNonTransientConnectionException("The registry is closed", "08003");
  }

  static SQLException handleClosed() {
    return new SQLNonTransientConnectionException("This Database is closed.", "08003");
  }

  public static SQLException noTarget(@Nullable Object given) {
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
        "The target " + target + " is drained, and takes no new work", "57P03");
  }

  static SQLException drainTimedOut(String what, Duration timeout) {
    return new SQLTimeoutException(
        "%s still had sessions of ours after %d ms, and is not drained"
            .formatted(what, timeout.toMillis()),
        TIMEOUT);
  }

  static SQLException unanswered(Address host) {
    return new SQLTransientConnectionException(
        "Cannot connect to " + host + ": it did not answer in time", "08001");
  }

  /**
   * Copies only the message, because the exception belongs to another caller, who may change it.
   */
  static SQLException backingOff(Exception lastFailure) {
    return new SQLTransientConnectionException(
        lastFailure.getMessage() + " (a moment ago; it will be tried again shortly)", "08001");
  }

  /** The error of a login with the same credentials, as this caller's own. */
  static SQLException likewise(SQLException error) {
    return new SQLException(error.getMessage(), error.getSQLState(), error);
  }

  static SQLException slowSupplier(Settings settings, Target target) {
    return new SQLTransientConnectionException(
        noConnection(settings, target) + ": its password supplier took too long", TIMEOUT);
  }

  /** Names the limit that was in the way. */
  static SQLException timedOut(Registry registry, Request request, @Nullable SQLException tooMany) {
    String start = noConnection(registry.settings, request.pool().target());
    if (!request.hasAsked()) {
      return new SQLTransientConnectionException(start, TIMEOUT);
    }
    return registry.pools.inspect(
        (pools, servers, all, now) -> {
          Server server = request.server();
          boolean silent = isSilent(registry, request);
          Limit limit =
              silent ? null : reachedLimit(registry.settings, request.pool(), server, all);
          if (limit == null && (tooMany != null || server.throttles(request.pool()))) {
            return new SQLTransientConnectionException(
                start + ": the server has too many connections", "53300", tooMany);
          }
          if (silent) {
            return unanswered(server.share().address());
          }
          String cause = limit != null ? limit.usage() : withoutLimit(registry, request);
          return new SQLTransientConnectionException(
              "%s: %s; %d others are waiting for that server%s"
                  .formatted(
                      start,
                      cause,
                      server.waiting(),
                      limit == null ? "" : nesting(registry, limit.slots())),
              TIMEOUT,
              tooMany);
        });
  }

  private static String withoutLimit(Registry registry, Request request) {
    String reserve =
        "its pool has %d connections, and the rest of %s is kept for targets with none";
    int held = request.pool().slots().size();
    if (request.meetsServerReserve()) {
      return reserve.formatted(held, "maxConnectionsPerServer=" + request.server().limit());
    }
    return registry.pools.meetsReserve(request.pool())
        ? reserve.formatted(held, "maxConnections=" + registry.settings.limits().maxConnections())
        : "logins to " + request.server().share().address() + " are too slow";
  }

  private static String noConnection(Settings settings, Target target) {
    return "No connection for %s within %d ms (acquireTimeout)"
        .formatted(target, settings.acquireTimeout().toMillis());
  }

  /** Every login starts out unanswered, so one that has just begun does not count. */
  private static boolean isSilent(Registry registry, Request request) {
    long fairTry = Connector.fairTry(registry.settings);
    return request.isBehindSilence()
        && (request.isRouteSuspect()
            || request.server().slots().stream()
                .filter(slot -> slot.state() == Slot.OPENING)
                .map(registry.pools::connectionIn)
                .anyMatch(entry -> entry != null && entry.physical.ageNanos() >= fairTry));
  }

  private record Limit(String owner, Collection<Slot> slots, String setting, int most) {
    String usage() {
      RegistryStats.Usage usage = Snapshots.usage(slots);
      return "%s has %d connections, %d of them borrowed (%s=%d)"
          .formatted(owner, usage.total(), usage.borrowed(), setting, most);
    }
  }

  private static @Nullable Limit reachedLimit(
      Settings settings, Pool pool, Server server, Collection<Slot> all) {
    return Stream.of(
            new Limit("its pool", pool.slots(), "poolSize", pool.size()),
            new Limit("its server", server.slots(), "maxConnectionsPerServer", server.limit()),
            new Limit("the registry", all, "maxConnections", settings.limits().maxConnections()))
        .filter(limit -> limit.slots().size() >= limit.most())
        .findFirst()
        .orElse(null);
  }

  private static String nesting(Registry registry, Collection<Slot> slots) {
    long thread = Thread.currentThread().getId();
    long held =
        slots.stream()
            .filter(
                slot ->
                    slot.state() == Slot.BORROWED
                        && registry.entry(slot).borrower.threadId == thread)
            .count();
    return held == 0
        ? ""
        : (". This is a nested borrow: this thread already holds %d, and may be waiting for itself."
                + " Use the connection it has, or raise the limit.")
            .formatted(held);
  }
}
