package io.rockpool.tenant;

import io.rockpool.ConnectionString;
import io.rockpool.PoolRegistry;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.util.Set;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** What is known about one tenant id: where its database is, and which database that is. */
final class Tenant {
  static final String NO_TARGET = "22004";

  /** Wrong password, refused login, missing database: the directory may know better by now. */
  private static final Set<String> OUTDATED = Set.of("28P01", "28000", "3D000");

  interface Lookup {
    @Nullable ConnectionString find(String id) throws SQLException;
  }

  static final class Unknown extends SQLNonTransientConnectionException {
    private static final long serialVersionUID = 1L;

    Unknown(String id) {
      super("Unknown tenant " + quote(id), NO_TARGET);
    }
  }

  record Lent(Connection connection, @Nullable TenantKey key) {}

  private record Route(ConnectionString url, DataSource source) {}

  /** What a connection taken through {@code route} said it was on, and when. */
  private record Sighting(TenantKey key, Route route, long atNanos) {}

  final String id;
  private final PoolRegistry pools;
  private final Lookup lookup;

  // Written under this object's monitor, which is never held during I/O. A lookup that began
  // before forget() is not kept, so that it cannot bring an offboarded tenant back.
  private volatile @Nullable Route route;
  private volatile long timesForgotten;

  private volatile @Nullable Sighting sighting;

  Tenant(String id, PoolRegistry pools, Lookup lookup) {
    this.id = id;
    this.pools = pools;
    this.lookup = lookup;
  }

  /** The directory's last answer, unless it was forgotten. */
  @Nullable ConnectionString knownUrl() {
    Route known = route;
    return known == null ? null : known.url();
  }

  synchronized void forget() {
    timesForgotten++;
    route = null;
  }

  /** Asks the directory, whatever is known. */
  ConnectionString lookUp() throws SQLException {
    return ask().url();
  }

  // Concurrent callers each ask for themselves. One that waited for another's answer could be
  // holding the very connection that the other needs to read the catalog.
  private Route ask() throws SQLException {
    long before = timesForgotten;
    ConnectionString url = lookup.find(id);
    if (url == null) {
      forget();
      throw new Unknown(id);
    }
    Route found = new Route(url, pools.dataSource(url));
    synchronized (this) {
      if (timesForgotten == before) {
        route = found;
      }
    }
    return found;
  }

  /** With {@code identify}, also learns which database the connection is on. */
  Lent connect(boolean identify) throws SQLException {
    Route known = route;
    if (known == null) {
      return borrow(ask(), identify);
    }
    try {
      return borrow(known, identify);
    } catch (SQLException failure) {
      if (failure.getSQLState() == null || !OUTDATED.contains(failure.getSQLState())) {
        throw failure;
      }
      Route fresh = ask();
      if (fresh.url().equals(known.url())) {
        throw failure;
      }
      return borrow(fresh, identify);
    }
  }

  // Dropping a database ends every session on it, so its successor is only ever reached through a
  // new login. Asking on each connection newer than the last answer therefore notices another
  // process
  // recreating it, and costs a warm borrow nothing.
  private Lent borrow(Route via, boolean identify) throws SQLException {
    if (!identify) {
      return new Lent(via.source().getConnection(), null);
    }
    Connection connection = via.source().getConnection();
    try {
      Sighting last = sighting;
      long loggedInAt = Long.parseLong(connection.getClientInfo("RockpoolLoginNanos"));
      if (last != null && isSame(last.route(), via) && loggedInAt - last.atNanos() < 0) {
        return new Lent(connection, last.key());
      }
      long now = System.nanoTime();
      TenantKey key = new TenantKey(id, DatabaseIdentity.of(connection, via.url()));
      sighting = new Sighting(key, via, now);
      return new Lent(connection, key);
    } catch (SQLException | RuntimeException e) {
      try (connection) {
        throw e;
      }
    }
  }

  /** The key last seen, if any. */
  @Nullable TenantKey key() {
    Sighting last = sighting;
    return last == null ? null : last.key();
  }

  /** Whether the server has vouched for {@link #key} since the directory's last answer. */
  boolean isKeyConfirmed() {
    Sighting last = sighting;
    return last != null && isSame(last.route(), route);
  }

  @SuppressWarnings("ReferenceEquality") // each answer is confirmed anew, even an equal one
  private static boolean isSame(Route seen, @Nullable Route current) {
    return seen == current;
  }

  /** Ids often come from requests, and messages go to logs. */
  static String quote(String id) {
    String shown = id.length() > 100 ? id.substring(0, 100) + "..." : id;
    return '"' + shown.replaceAll("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}\"]", "?") + '"';
  }
}
