package io.rockpool.internal.registry;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.rockpool.internal.pgjdbc.LoginFailure;
import io.rockpool.internal.pgjdbc.PhysicalConnection;
import io.rockpool.internal.pgjdbc.PhysicalConnection.CloseMode;
import io.rockpool.internal.pool.Counters.Event;
import io.rockpool.internal.pool.Pool;
import io.rockpool.internal.pool.Pools;
import io.rockpool.internal.pool.Request;
import io.rockpool.internal.pool.Slot;
import io.rockpool.internal.registry.Failover.Choice;
import io.rockpool.internal.target.Access;
import io.rockpool.internal.target.Address;
import io.rockpool.internal.target.Policy;
import io.rockpool.internal.target.Route;
import io.rockpool.internal.target.SessionSettings;
import io.rockpool.internal.target.Source;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/**
 * Logs in for one caller: picks the host, fetches the password, dials, and moves on to the next
 * host after a failure. Belongs to one thread.
 */
final class Connector {
  private static final long FAIR_TRY = SECONDS.toNanos(1);

  private final Registry registry;
  private final Pools<Profile, PoolEntry> pools;
  private final Source source;
  private final Request request;
  private final Profile profile;
  private final Countdown time;

  /** The hosts that are still to be tried, the current one first. It is never empty. */
  private final Deque<Choice> choices;

  private @Nullable String suppliedPassword;
  private @Nullable SQLException earlierFailure;

  /** The server's latest "too many connections". */
  @Nullable SQLException tooMany;

  Connector(Registry registry, Source source, Request request, Countdown time) {
    this.registry = registry;
    this.pools = registry.pools;
    this.source = source;
    this.request = request;
    this.time = time;
    Pool pool = request.pool();
    profile = pools.profileOf(pool);
    choices =
        new ArrayDeque<>(
            Failover.order(
                pool.target().hosts(),
                profile.parameters.get("targetServerType"),
                Boolean.parseBoolean(profile.parameters.get("loadBalanceHosts")),
                profile.lastHost,
                host -> pools.failedRecently(pool, route(host))));
  }

  /** A login that has had less time than this proves nothing against its server. */
  static long fairTry(Settings settings) {
    return Math.min(FAIR_TRY, settings.acquireTimeout().toNanos() / 4);
  }

  Route route() {
    return route(choices.getFirst().host());
  }

  private Route route(Address host) {
    return Route.of(request.pool().target(), host, profile.parameters);
  }

  boolean hasOtherHosts() {
    return choices.size() > 1;
  }

  /** The time that the current host gets, such that the others can still be tried. */
  long nanosForHost() {
    long left = time.remaining();
    return Math.max(left / choices.size(), Math.min(left / 2, FAIR_TRY));
  }

  /** Moves on to the next host, or throws the failure if there is no other host or no time. */
  void failOver(SQLException failure) throws SQLException {
    if (earlierFailure != null) {
      failure.addSuppressed(earlierFailure);
    }
    if (!hasOtherHosts() || time.remaining() <= 0) {
      throw failure;
    }
    earlierFailure = failure;
    choices.removeFirst();
  }

  /** Stops waiting for a full server if another host has room, and puts that host first. */
  boolean tryHostWithRoom() {
    // The other hosts would only turn out not to be the primary.
    if (choices.getFirst().serverType().equals("primary")) {
      return false;
    }
    for (Choice choice : choices) {
      if (pools.hasRoomOnlyAt(request, route(choice.host())) && pools.withdraw(request)) {
        choices.remove(choice);
        choices.addFirst(choice);
        return true;
      }
    }
    return false;
  }

  boolean hasPassword() {
    return suppliedPassword != null || !hasSupplier();
  }

  /** Runs the caller's password supplier, which may take long and so must hold no slot. */
  void fetchPassword() throws SQLException {
    long before = time.elapsed();
    suppliedPassword = source.access().password();
    if (time.remaining() <= 0 && time.elapsed() - before > time.timeoutNanos() / 2) {
      pools.counters().count(Event.TIMEOUTS);
      throw Failures.slowSupplier(registry.settings, request.pool().target());
    }
  }

  /** Logs in for the request's slot. Always reports the outcome, or the slot would be lost. */
  void open() throws SQLException {
    Slot slot = request.slot();
    Slot victim = request.victim();
    PoolEntry entry = new PoolEntry(registry, slot, route());
    pools.attach(slot, entry);
    boolean reported = false;
    try {
      registry.close(victim == null ? List.of() : List.of(victim));
      long allowed = Math.min(nanosForHost(), connectTimeout());
      if (slot.isRetired() || allowed <= 0) {
        return;
      }
      long began = time.elapsed();
      LoginFailure failure = logIn(entry, allowed);
      boolean cannotShare;
      if (failure == null) {
        cannotShare = !entry.loggedIn(slot.isShared(), Math.max(0, time.remaining()));
      } else {
        cannotShare = slot.isShared() && rejectsASetting(failure);
      }
      if (cannotShare) {
        PhysicalConnection.close(List.of(entry.physical), CloseMode.IDLE);
        reported = true;
        pools.cannotShare(request);
      } else if (failure == null) {
        reported = true;
        profile.lastHost = route().address();
        registry.close(pools.opened(request));

      } else if (!slot.isRetired() && !Thread.currentThread().isInterrupted()) {
        reported = true;
        report(failure, time.elapsed() - began);
      }
    } finally {
      if (!reported) {
        PhysicalConnection.close(List.of(entry.physical), CloseMode.DEAD);
        pools.failed(request);
      }
    }
  }

  private @Nullable LoginFailure logIn(PoolEntry entry, long nanos) throws SQLException {
    Slot slot = entry.slot;
    Choice choice = choices.getFirst();
    // The string is parsed only now, because most waits end with another borrower's connection.
    Access access = source.access();
    String password = hasSupplier() ? suppliedPassword : access.password();
    SessionSettings settings = slot.pool().key().settings();
    Policy policy = registry.settings.policy();
    Properties properties =
        profile.loginProperties(
            policy,
            access,
            choice.host(),
            password,
            slot.isShared() ? settings.neutral() : settings);
    properties.setProperty("targetServerType", choice.serverType());
    return entry.physical.logIn(
        properties,
        access,
        policy.forTarget(access.target()),
        registry.network,
        () -> pools.heard(slot),
        nanos);
  }

  /**
   * Some settings have no neutral value. A login with the target's own then shows what is wrong.
   */
  private static boolean rejectsASetting(LoginFailure failure) {
    String state = String.valueOf(failure.error().getSQLState());
    return state.startsWith("22") || state.startsWith("42");
  }

  private void report(LoginFailure failure, long took) throws SQLException {
    SQLException error = failure.error();
    switch (failure.kind()) {
      case UNREACHABLE -> pools.unanswered(request, error);
      case SILENT -> {
        if (took >= fairTry(registry.settings)) {
          pools.unanswered(request, error);
        } else {
          pools.failed(request);
        }
      }
      case TOO_MANY -> {
        pools.throttled(request, failure.scope());
        tooMany = error;
        return;
      }
      case REJECTED -> {
        if (request.isOptional()) {
          pools.failed(request);
          return;
        }
        if (hasSupplier() && String.valueOf(error.getSQLState()).startsWith("28")) {
          // The callers behind us may have a newer token, so they get their own try.
          pools.failed(request);
        } else {
          pools.rejected(request, error);
        }
        throw error;
      }
      case OTHER -> pools.failed(request);
    }
    if (!request.isOptional()) {
      failOver(error);
    }
  }

  private long connectTimeout() {
    long seconds = Long.parseLong(profile.parameters.getOrDefault("connectTimeout", "0"));
    return seconds > 0 ? SECONDS.toNanos(seconds) : Long.MAX_VALUE;
  }

  private boolean hasSupplier() {
    return source instanceof Access access && access.hasSupplier();
  }
}
