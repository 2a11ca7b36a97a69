package io.rockpool.tenant;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.rockpool.ConnectionString;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Asks the directory, remembers its answers, and serves the last one while it fails.
 *
 * <p>Concurrent callers each ask for themselves. One that waited for another's answer could be
 * holding the very connection that the other needs to read the catalog.
 */
final class Answers {
  private static final Logger log = LoggerFactory.getLogger(Tenants.class);

  /** A scope renews its answer when it begins, and a short one should not have to do so again. */
  private static final long SCOPE_GRACE_NANOS = Duration.ofSeconds(1).toNanos();

  /** Longer durations mean "for ever", and are cut to this so that their sums cannot overflow. */
  private static final long MAX_NANOS = Long.MAX_VALUE / 4;

  record Limits(Duration refreshAfter, int maxCached, Duration maxStale) {}

  /** The user is part of it because a provider's shared pooler picks the server by user. */
  private record Database(List<ConnectionString.Host> hosts, String name, String user) {}

  /** A failure of the directory's own code, as opposed to an answer that cannot be used. */
  private static final class Unavailable extends Exception {
    private static final long serialVersionUID = 1L;

    final Exception failure;

    Unavailable(Exception failure) {
      super(null, failure, false, false);
      this.failure = failure;
    }

    SQLException rethrow() {
      if (failure instanceof SQLException sql) {
        return sql;
      }
      throw (RuntimeException) failure;
    }
  }

  private final TenantDirectory directory;
  private final Sources sources;
  private final Scopes scopes;
  private final LongSupplier clock;
  private final long refreshAfterNanos;
  private final long maxStaleNanos;

  /** It has no pause, so that one tenant whose lookup always fails delays no other's. */
  private final Backoff outage = new Backoff(Duration.ZERO);

  /** Tenants whose answer can still be served. */
  private final Cache<String, Tenant> recent;

  /** Those, and any that a scope still uses: one object per id, so forgetting it reaches all. */
  private final Cache<String, Tenant> alive = whileInUse();

  private final Cache<Database, DatabaseIdentity> identities = whileInUse();
  private final Cache<List<ConnectionString.Host>, Backoff> replicaServers = whileInUse();

  Answers(
      TenantDirectory directory,
      Sources sources,
      Scopes scopes,
      LongSupplier clock,
      Limits limits) {
    if (limits.maxCached() < 0) {
      throw new IllegalArgumentException("maxCached must not be negative: " + limits.maxCached());
    }
    this.directory = directory;
    this.sources = sources;
    this.scopes = scopes;
    this.clock = clock;
    this.refreshAfterNanos = nanos("refreshAfter", limits.refreshAfter());
    this.maxStaleNanos = nanos("maxStale", limits.maxStale());
    this.recent =
        Caffeine.newBuilder()
            .ticker(clock::getAsLong)
            .expireAfterWrite(Duration.ofNanos(refreshAfterNanos + maxStaleNanos))
            .maximumSize(limits.maxCached())
            .executor(Runnable::run)
            .build();
  }

  private static long nanos(String name, Duration value) {
    if (value.isNegative()) {
      throw new IllegalArgumentException(name + " must not be negative: " + value);
    }
    return Math.min(NANOSECONDS.convert(value), MAX_NANOS);
  }

  private static <K, V> Cache<K, V> whileInUse() {
    return Caffeine.newBuilder().weakValues().executor(Runnable::run).build();
  }

  /** The one object for {@code id}, whether or not the directory knows it. */
  Tenant tenant(String id) {
    return alive.get(id, Tenant::new);
  }

  /** The tenant, with an answer that is fresh enough to begin a scope. */
  Tenant find(String id) throws SQLException {
    Tenant tenant = scopes.entered(id);
    if (tenant != null) {
      return tenant;
    }
    tenant = recent.getIfPresent(id);
    if (tenant == null) {
      tenant = tenant(id);
      ask(tenant);
    } else {
      renewed(tenant, refreshAfterNanos);
    }
    return tenant;
  }

  /** The answer to borrow by. A scope that runs for long gets a new one between its connections. */
  Answer current(Tenant tenant) throws SQLException {
    Answer last = tenant.answer();
    return last != null && scopes.holdsConnection(tenant)
        ? last
        : renewed(tenant, refreshAfterNanos + SCOPE_GRACE_NANOS);
  }

  /** Asks the directory, whatever is known. */
  Answer ask(Tenant tenant) throws SQLException {
    try {
      return lookUp(tenant);
    } catch (Unavailable e) {
      throw e.rethrow();
    }
  }

  /**
   * Where the tenant's work may be running: where it is now, and where it was at the last answer.
   * The catalog may have moved it, or already let go of it.
   */
  Set<ConnectionString> lastAddresses(String id) throws SQLException {
    Tenant tenant = tenant(id);
    Answer known = tenant.answer();
    Set<ConnectionString> urls = new LinkedHashSet<>(known == null ? List.of() : known.urls());
    try {
      urls.addAll(ask(tenant).urls());
    } catch (Tenant.Unknown | Tenant.Paused e) {
      if (known == null) {
        throw e;
      }
    }
    return urls;
  }

  /** Whether a tenant other than {@code id} was last seen in the database of {@code url}. */
  boolean hasOthersIn(ConnectionString url, String id) {
    return alive.asMap().values().stream()
        .filter(tenant -> !tenant.id.equals(id))
        .flatMap(tenant -> Stream.ofNullable(tenant.answer()))
        .flatMap(answer -> answer.urls().stream())
        .anyMatch(
            other -> other.database().equals(url.database()) && other.hosts().equals(url.hosts()));
  }

  Collection<String> ids() throws SQLException {
    return scopes.call(null, directory::ids);
  }

  void forget(String id) {
    Tenant known = alive.getIfPresent(id);
    if (known != null) {
      known.forget();
    }
    recent.invalidate(id);
  }

  @SuppressWarnings("ReferenceEquality") // an equal answer that was given since is not in doubt
  private Answer renewed(Tenant tenant, long maxAgeNanos) throws SQLException {
    Answer last = tenant.answer();
    long now = clock.getAsLong();
    if (last != null && now - last.askedAt() < maxAgeNanos && last != tenant.doubted) {
      return last;
    }
    if (last == null || now - last.askedAt() >= refreshAfterNanos + maxStaleNanos) {
      return ask(tenant);
    }
    if (tenant.directoryBackoff.isPausing(now) || !outage.tryBegin(now)) {
      return last;
    }
    try {
      return lookUp(tenant);
    } catch (Unavailable e) {
      if (Thread.currentThread().isInterrupted() || last.generation() != tenant.generation()) {
        throw e.rethrow();
      }
      noteOutage(tenant, e.failure);
      return last;
    }
  }

  // The failure's message is left out, because the directory's code may put a password into it.
  private void noteOutage(Tenant tenant, Exception failure) {
    long now = clock.getAsLong();
    boolean newForTenant = tenant.directoryBackoff.failed(now);
    if (outage.failed(now) && newForTenant) {
      log.warn(
          "The TenantDirectory failed for tenant {} with {}{}. Until it answers again, tenants are"
              + " served by its last answers, for up to {} s (maxStale).",
          Tenant.quote(tenant.id),
          failure.getClass().getName(),
          failure instanceof SQLException sql ? ", SQLSTATE " + sql.getSQLState() : "",
          NANOSECONDS.toSeconds(maxStaleNanos));
    }
  }

  private Answer lookUp(Tenant tenant) throws SQLException, Unavailable {
    String id = tenant.id;
    if (scopes.isLookingUp(id)) {
      throw new SQLNonTransientConnectionException(
          "The TenantDirectory entered tenant %s while looking it up".formatted(Tenant.quote(id)),
          Tenant.NO_TARGET);
    }
    Answer answer;
    try {
      answer = answer(id, tenant.generation());
    } catch (SQLException unusable) {
      // The directory works, and it no longer stands by its last answer.
      outage.succeeded();
      forget(id);
      throw unusable;
    }
    outage.succeeded();
    tenant.directoryBackoff.succeeded();
    tenant.remember(answer);
    recent.put(id, tenant);
    return answer;
  }

  private Answer answer(String id, long generation) throws SQLException, Unavailable {
    long askedAt = clock.getAsLong();
    String text = consult(id, () -> Optional.ofNullable(directory.url(id))).orElse(null);
    if (text == null) {
      throw new Tenant.Unknown(id);
    }
    ConnectionString url = complete(id, text);
    DatabaseIdentity identity =
        identities.get(
            new Database(url.hosts(), url.database(), url.user()), any -> new DatabaseIdentity());
    return new Answer(url, sources.of(url, id), identity, replica(id), askedAt, generation);
  }

  private Answer.@Nullable Replica replica(String id) throws SQLException, Unavailable {
    String text = consult(id, () -> Optional.ofNullable(directory.replicaUrl(id))).orElse(null);
    if (text == null) {
      return null;
    }
    ConnectionString url = complete(id, text);
    Backoff server = replicaServers.get(url.hosts(), any -> new Backoff(Backoff.PAUSE));
    return new Answer.Replica(url, sources.of(url, id), server);
  }

  private ConnectionString complete(String id, String text) throws SQLException, Unavailable {
    ConnectionString parsed = ConnectionString.parse(text);
    return consult(id, () -> directory.complete(id, parsed));
  }

  private <T> T consult(String id, Tenants.Call<T, SQLException> question)
      throws Tenant.Paused, Unavailable {
    try {
      return scopes.lookUp(id, question);
    } catch (TenantPausedException paused) {
      throw new Tenant.Paused(id);
    } catch (SQLException | RuntimeException e) {
      throw new Unavailable(e);
    }
  }
}
