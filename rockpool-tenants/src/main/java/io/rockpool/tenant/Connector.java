package io.rockpool.tenant;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Borrows a tenant's connections, from its primary or its replica, and keeps its key current. */
final class Connector {
  private static final Logger log = LoggerFactory.getLogger(Tenants.class);
  private static final int MAX_ATTEMPTS = 3;

  /**
   * After a wrong password, a refused login, or a database that is missing, forbidden or closed,
   * the directory may know better. PgBouncer reports them all as 08P01.
   */
  private static final Set<String> OUTDATED =
      Set.of("28P01", "28000", "3D000", "42501", "55000", "08P01");

  /**
   * What a caller wants of a connection.
   *
   * @param identify whether to learn which database it is on
   * @param key if set, the database that it must be on
   * @param replica whether to try the replica first
   * @param readOnly whether to set it up for read-only transactions
   * @param tie where it refuses statements
   */
  record Wanted(
      boolean identify,
      @Nullable TenantKey key,
      boolean replica,
      boolean readOnly,
      Scopes.Tie tie) {}

  private static final Wanted ONLY_THE_KEY = new Wanted(true, null, false, false, Scopes.Tie.NONE);

  private final Answers answers;
  private final Sources sources;
  private final Scopes scopes;
  private final LongSupplier clock;

  Connector(Answers answers, Sources sources, Scopes scopes, LongSupplier clock) {
    this.answers = answers;
    this.sources = sources;
    this.scopes = scopes;
    this.clock = clock;
  }

  /** The tenant's key, which its primary is asked for if need be. */
  TenantKey key(Tenant tenant) throws SQLException {
    Tenant.Sighting last = tenant.sighting;
    if (last != null && scopes.holdsConnection(tenant)) {
      return last.key();
    }
    Answer answer = answers.current(tenant);
    if (last == null || !last.isOf(answer) || !answer.identity().stillHolds(last.reading())) {
      connect(tenant, ONLY_THE_KEY).close();
    }
    return Objects.requireNonNull(tenant.sighting).key();
  }

  Connection connect(Tenant tenant, Wanted wanted) throws SQLException {
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      Connection connection = tryConnect(tenant, answers.current(tenant), wanted);
      if (connection != null) {
        return connection;
      }
    }
    throw new SQLTransientConnectionException(
        "Tenant %s was refreshed or offboarded during each of %d attempts to connect"
            .formatted(Tenant.quote(tenant.id), MAX_ATTEMPTS),
        Tenant.CANNOT_CONNECT_NOW);
  }

  /** Returns null if the tenant was forgotten meanwhile. */
  private @Nullable Connection tryConnect(Tenant tenant, Answer answer, Wanted wanted)
      throws SQLException {
    Answer.Replica replica = answer.replica();
    if (wanted.replica() && replica != null) {
      // Keys come from the primary alone, because a replica has its own start time, and lags.
      if (wanted.key() != null) {
        expect(wanted.key(), key(tenant));
      }
      Connection connection = fromReplica(tenant, replica);
      if (connection != null) {
        return handOver(tenant, answer, wanted, replica, connection);
      }
    }
    Answer used = answer;
    Connection connection;
    try {
      connection = answer.source().getConnection();
    } catch (SQLException failure) {
      used = betterAnswer(tenant, answer, failure);
      connection = used.source().getConnection();
    }
    return handOver(tenant, used, wanted, null, connection);
  }

  /** Throws {@code failure} unless the directory now has another string for the tenant. */
  private Answer betterAnswer(Tenant tenant, Answer tried, SQLException failure)
      throws SQLException {
    if (failure.getSQLState() == null || !OUTDATED.contains(failure.getSQLState())) {
      throw failure;
    }
    Answer fresh;
    try {
      fresh = answers.ask(tenant);
    } catch (Tenant.Unknown | Tenant.Paused gone) {
      throw gone;
    } catch (SQLException | RuntimeException directoryFailure) {
      failure.addSuppressed(directoryFailure);
      throw failure;
    }
    if (fresh.url().equals(tried.url())) {
      throw failure;
    }
    return fresh;
  }

  /** Returns null if the primary is to be used instead. */
  private @Nullable Connection fromReplica(Tenant tenant, Answer.Replica replica)
      throws SQLException {
    long now = clock.getAsLong();
    if (tenant.replicaBackoff.isPausing(now) || !replica.server().tryBegin(now)) {
      return null;
    }
    try {
      return replica.source().getConnection();
    } catch (SQLException failure) {
      if (Thread.currentThread().isInterrupted()) {
        throw failure;
      }
      noteFailure(tenant, replica, failure);
      return null;
    }
  }

  /** An unreachable server is every tenant's trouble there. Any other failure is this tenant's. */
  private void noteFailure(Tenant tenant, Answer.Replica replica, SQLException failure) {
    long now = clock.getAsLong();
    boolean first;
    if ("08001".equals(failure.getSQLState())) {
      first = replica.server().failed(now);
    } else {
      replica.server().succeeded();
      first = tenant.replicaBackoff.failed(now);
    }
    if (first) {
      log.warn(
          "Reads go to the primary until the replica {} works again (SQLSTATE {})",
          replica.url(),
          failure.getSQLState());
    }
  }

  /** Returns the connection ready for use, or closes it, even after an Error. */
  private @Nullable Connection handOver(
      Tenant tenant,
      Answer answer,
      Wanted wanted,
      Answer.@Nullable Replica from,
      Connection connection)
      throws SQLException {
    boolean ready = false;
    try {
      if (from != null) {
        from.server().succeeded();
        tenant.replicaBackoff.succeeded();
      }
      // Offboarding forgets the tenant before it lets new work in. So a connection that was
      // borrowed after it, by an answer from before it, always fails this check.
      if (answer.generation() != tenant.generation()) {
        return null;
      }
      if (from == null && wanted.identify()) {
        TenantKey found = identify(tenant, answer, connection);
        if (wanted.key() != null) {
          expect(wanted.key(), found);
        }
      }
      if (wanted.readOnly()) {
        connection.setReadOnly(true);
        connection.setAutoCommit(false); // pgjdbc enforces read-only only inside a transaction
      }
      sources.watch(connection, new ConnectionWatcher(scopes, tenant, answer, wanted.tie()));
      scopes.borrowed(tenant, connection);
      ready = true;
      return connection;
    } finally {
      if (!ready) {
        connection.close();
      }
    }
  }

  private TenantKey identify(Tenant tenant, Answer answer, Connection connection)
      throws SQLException {
    Tenant.Sighting sighting = tenant.sighting;
    long loginNanos = sources.loginNanos(connection);
    if (sighting == null
        || !sighting.isOf(answer)
        || !answer.identity().covers(sighting.reading(), loginNanos)) {
      sighting = answer.identity().read(tenant.id, answer, connection);
      tenant.sighting = sighting;
    }
    return sighting.key();
  }

  private static void expect(TenantKey wanted, TenantKey found) throws SQLException {
    if (!wanted.equals(found)) {
      throw new SQLTransientConnectionException(
          ("The database of tenant %s was replaced, or its server restarted, after this session"
                  + " began; open a new session")
              .formatted(Tenant.quote(wanted.id())),
          Tenant.CANNOT_CONNECT_NOW);
    }
  }
}
