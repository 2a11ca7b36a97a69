package io.rockpool.testkit;

import static java.util.stream.Collectors.toUnmodifiableSet;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads {@code pg_stat_activity} on a connection of its own. */
final class Activity {
  private final Callable<Connection> login;
  private final String query;
  private final ReentrantLock lock = new ReentrantLock(); // guards the connection and its use
  private @Nullable Connection connection;

  private Activity(Callable<Connection> login, String query) {
    this.login = login;
    this.query = query;
  }

  /** A session's owner is its role. */
  static Activity byRole(Tenant superuser) {
    return new Activity(
        superuser::open,
        "select pid, usename from pg_stat_activity"
            + " where backend_type = 'client backend' and usename is not null");
  }

  /** A session's owner is its application name, which any role may see. */
  static Activity byApplication(Callable<Connection> login) {
    return new Activity(
        login, "select pid, application_name from pg_stat_activity where application_name <> ''");
  }

  static Predicate<String> roles(Collection<Tenant> tenants) {
    if (tenants.isEmpty()) {
      throw new IllegalArgumentException("Name at least one tenant: a count of none is always 0");
    }
    return tenants.stream().map(Tenant::user).collect(toUnmodifiableSet())::contains;
  }

  void connect() {
    locked(this::connection);
  }

  /**
   * Owner by pid, of sessions that really existed together. The view is not read atomically: one
   * scan can show both a backend that has just left and its successor. Whatever two scans in a row
   * both show was there in between.
   */
  Map<Integer, String> sessions(Predicate<String> owners) {
    return locked(
        () -> {
          try (PreparedStatement statement = connection().prepareStatement(query)) {
            Map<Integer, String> sessions = scan(statement);
            sessions.keySet().retainAll(scan(statement).keySet());
            sessions.values().removeIf(owners.negate());
            return sessions;
          }
        });
  }

  private static Map<Integer, String> scan(PreparedStatement statement) throws SQLException {
    Map<Integer, String> sessions = new HashMap<>();
    try (ResultSet rows = statement.executeQuery()) {
      while (rows.next()) {
        sessions.put(rows.getInt(1), rows.getString(2));
      }
    }
    return sessions;
  }

  /** Signals until the backend is gone. The server's own wait would poll only every 100 ms. */
  void terminate(int pid) {
    long deadline = System.nanoTime() + 30_000_000_000L;
    while (locked(() -> signal(pid))) {
      if (System.nanoTime() - deadline > 0) {
        throw new IllegalStateException("Backend " + pid + " did not exit");
      }
      Unchecked.run(() -> Thread.sleep(2));
    }
  }

  private boolean signal(int pid) throws SQLException {
    try (var statement = connection().prepareStatement("select pg_terminate_backend(?)")) {
      statement.setInt(1, pid);
      try (ResultSet rows = statement.executeQuery()) {
        return rows.next() && rows.getBoolean(1);
      }
    }
  }

  /** A later call connects again. */
  void close() {
    locked(
        () -> {
          if (connection != null) {
            connection.close();
          }
          return true;
        });
  }

  private Connection connection() throws SQLException {
    if (connection == null || connection.isClosed()) {
      connection = Unchecked.get(login);
    }
    return connection;
  }

  private <T> T locked(Callable<T> work) {
    lock.lock();
    try {
      return Unchecked.get(work);
    } finally {
      lock.unlock();
    }
  }
}
