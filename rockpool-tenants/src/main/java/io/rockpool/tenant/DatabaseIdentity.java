package io.rockpool.tenant;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rockpool.ConnectionString;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Asks the server for numbers that a recreated or restored database, or a recreated schema, does
 * not get again. The tenants of one database share an instance. Thread-safe.
 *
 * <p>A physical backup keeps the cluster's identifier and every OID, and one that is simply copied
 * back keeps the timeline too. The only trace that every restore leaves is a new start of the
 * server, so the start time is part of the identity.
 *
 * <p>Dropping a database or stopping its server ends every session on it, so a successor is only
 * ever reached through a new login. A reading therefore holds for every connection that logged in
 * before it was taken, whichever tenant took it.
 */
final class DatabaseIdentity {
  private static final String INSUFFICIENT_PRIVILEGE = "42501";
  private static final String CLUSTER =
      "(select system_identifier from pg_catalog.pg_control_system())";
  private static final String STARTED =
      "(extract(epoch from pg_catalog.pg_postmaster_start_time()) * 1000000)::pg_catalog.int8";
  private static final String SELECT =
      """
      select %s as cluster, %s as started,
        (select oid from pg_catalog.pg_database
         where datname = pg_catalog.current_database()) as database,
        array(select oid from pg_catalog.pg_namespace
              where nspname = any (pg_catalog.current_schemas(false)) order by oid) as schemas,
        pg_catalog.current_schema() as first_schema,
        pg_catalog.pg_is_in_recovery() as standby,
        pg_catalog.inet_server_addr() as address, pg_catalog.inet_server_port() as port
      """;

  /** A hardened server may refuse either function. */
  private static final List<String> QUERIES =
      List.of(
          SELECT.formatted(CLUSTER, STARTED),
          SELECT.formatted("null", STARTED),
          SELECT.formatted(CLUSTER, "null"),
          SELECT.formatted("null", "null"));

  /**
   * What one query said about the database.
   *
   * @param database the identifiers of the cluster and the database
   * @param started when {@code server} started
   * @param takenAt by {@link System#nanoTime}, as a connection's login time is
   */
  record Reading(String database, String started, String server, long takenAt) {
    boolean agreesWith(Reading other) {
      return database.equals(other.database) && started.equals(other.started);
    }
  }

  private volatile @Nullable Reading latest;

  /** Whether no other tenant has since found the database replaced or its server restarted. */
  boolean stillHolds(Reading reading) {
    Reading last = latest;
    return last != null && last.agreesWith(reading);
  }

  /** Whether {@code reading} is known to hold for a connection that logged in at that time. */
  boolean covers(Reading reading, long loginNanos) {
    Reading last = latest;
    return loginNanos - reading.takenAt() < 0
        || (last != null && last.agreesWith(reading) && loginNanos - last.takenAt() < 0);
  }

  /** Reads a tenant's key, and leaves the connection as it was. */
  Tenant.Sighting read(String id, Answer answer, Connection connection) throws SQLException {
    boolean autoCommit = connection.getAutoCommit();
    connection.setAutoCommit(true);
    for (int i = 0; ; i++) {
      long now = System.nanoTime();
      try (Statement statement = connection.createStatement();
          ResultSet row = statement.executeQuery(QUERIES.get(i))) {
        row.next();
        Reading reading = reading(row, answer.url(), now);
        String session = row.getString("schemas") + row.getString("first_schema");
        TenantKey key = new TenantKey(id, text(reading, session, answer.url()));
        latest = reading;
        connection.setAutoCommit(autoCommit);
        return new Tenant.Sighting(key, answer, reading);
      } catch (SQLException e) {
        if (!INSUFFICIENT_PRIVILEGE.equals(e.getSQLState()) || i == QUERIES.size() - 1) {
          throw e;
        }
      }
    }
  }

  private Reading reading(ResultSet row, ConnectionString url, long now) throws SQLException {
    String cluster = row.getString("cluster");
    // Where the server keeps its identifier to itself, its address is the next best thing.
    String database = (cluster == null ? url.hosts() : cluster) + "." + row.getString("database");
    String server = row.getString("address") + ":" + row.getString("port");
    Reading last = latest;
    if (last != null
        && row.getBoolean("standby")
        && last.database().equals(database)
        && !last.server().equals(server)) {
      // One string can lead to several servers of a cluster, each with a start time of its own.
      // Meeting another standby must not look like a restore.
      return new Reading(database, last.started(), last.server(), now);
    }
    return new Reading(database, String.valueOf(row.getString("started")), server, now);
  }

  /** Settings select a row tenant's rows. They may hold a secret, so only a digest is shown. */
  private static String text(Reading reading, String schemas, ConnectionString url) {
    String session = schemas + "\0" + Answer.selectors(url);
    long digest = UUID.nameUUIDFromBytes(session.getBytes(UTF_8)).getLeastSignificantBits();
    return reading.database()
        + "."
        + Long.toHexString(digest)
        + TenantKey.STARTED
        + reading.started();
  }
}
