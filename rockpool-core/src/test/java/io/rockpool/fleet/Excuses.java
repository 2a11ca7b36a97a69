package io.rockpool.fleet;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.rockpool.fleet.Estate.Route;
import io.rockpool.fleet.Estate.Target;
import java.sql.SQLException;
import java.sql.SQLTransientException;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Which fault, if any, explains an error. A fault excuses only its own targets, kinds and time. */
final class Excuses {
  /** The subjects of faults, beside the names of roles, databases and tenants. */
  static final String SERVER = "the server";

  static final String RELAY = "the relay";

  /** 08003 is left out: a connection that was closed under its borrower is never the network's. */
  private static final Set<String> LOST = Set.of("08006", "57P01", "57P02");

  /** A fault takes a moment to reach a borrower, and the registry backs off for two seconds. */
  private static final long ECHO = SECONDS.toNanos(1);

  private static final long BACKOFF = SECONDS.toNanos(3);
  private static final long NOT_YET = Long.MAX_VALUE;

  private final long origin = System.nanoTime();
  private final Map<String, Long> endOfFault = new ConcurrentHashMap<>();
  private final Estate estate;
  private final long acquireTimeout;

  interface Fault {
    void run() throws Exception;
  }

  Excuses(Estate estate, Duration acquireTimeout) {
    this.estate = estate;
    this.acquireTimeout = acquireTimeout.toNanos();
  }

  long now() {
    return System.nanoTime() - origin;
  }

  void during(String subject, Fault fault) throws Exception {
    endOfFault.put(subject, NOT_YET);
    try {
      fault.run();
    } finally {
      endOfFault.put(subject, now());
    }
  }

  /** Whether the subject has had a fault at any time since. */
  boolean hit(String subject, long since) {
    return endOfFault.getOrDefault(subject, Long.MIN_VALUE) >= since;
  }

  /** The reason why a request that began at {@code start} may fail like this, or null. */
  String of(SQLException error, Target target, long start) {
    String state = String.valueOf(error.getSQLState());
    boolean lost = LOST.contains(state) || hitPoolersOwnSet(error) || lostPoolersBackend(error);
    boolean unreachable = state.equals("08001");
    boolean refused = state.equals("57P03");
    long since = start - (unreachable ? BACKOFF : ECHO);
    // The relay comes first, because in a short run a restart is never long ago.
    if ((lost || unreachable) && target.route() != Route.DIRECT && hit(RELAY, since)) {
      return "network";
    } else if ((lost || unreachable || refused) && hit(SERVER, since)) {
      return "restart";
    } else if (lost && hit(target.tenant().user(), since)) {
      return "termination";
    } else if (!(error instanceof SQLTransientException)) {
      return null;
    } else if (refused && (hit(target.tenant().database(), start) || hit(target.name(), start))) {
      return "drain";
    } else if (state.equals("53400")) {
      return "every pool active";
    }
    boolean limited =
        target.equals(estate.limitedRole)
            || target.tenant().database().equals(estate.limitedDatabase);
    boolean late = state.equals("HYT00") || unreachable || (state.equals("53300") && limited);
    return late && now() - start >= acquireTimeout ? "deadline" : null;
  }

  /** Whether a cancel or a backend's end has failed the SET that PgBouncer sends for a client. */
  static boolean hitPoolersOwnSet(SQLException error) {
    return says(error, "invalid server parameter");
  }

  /** PgBouncer has one message for a backend that it cannot read, and one if it cannot write. */
  private static boolean lostPoolersBackend(SQLException error) {
    return says(error, "server conn crashed") || says(error, "server connection closed");
  }

  /** PgBouncer has one state for all its errors, so only its words tell them apart. */
  private static boolean says(SQLException error, String words) {
    return "08P01".equals(error.getSQLState()) && error.getMessage().contains(words);
  }
}
