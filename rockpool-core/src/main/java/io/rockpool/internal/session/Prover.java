package io.rockpool.internal.session;

import static java.util.Comparator.comparingInt;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.rockpool.internal.pgjdbc.DriverConnection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one login's namespaces, and decides when a lookup is worth its cost. Thread-safe.
 *
 * <p>Most of that cost is fixed, and a login's schemas mostly see the same SQL. So one lookup asks
 * for all of the login's names, in as many namespaces as have earned a place in it.
 */
final class Prover {
  /** It is enough for some 16,000 namespaces with short names. */
  private static final int MOST_BYTES = 6 << 20;

  private static final int MOST_NAMES = 4096;

  /** A busy proof is renewed before it ends, so that no borrower meets a gap. */
  private static final long RENEW_AFTER = Stamp.LIFE_NANOS * 7 / 10;

  /**
   * A backend's first lookup costs several times as much as a later one, so a renewal waits this
   * long for a backend that has made one.
   */
  private static final long HEAD_START = Stamp.LIFE_NANOS / 10;

  /** Bounds the cost of SQL whose names are new each time. */
  private static final long LEAST_INTERVAL = MILLISECONDS.toNanos(250);

  /** The interval after a lookup that had no room for every namespace. */
  private static final long BACKLOG_INTERVAL = MILLISECONDS.toNanos(40);

  /** Bounds a search's share of each return, counted in namespaces that it has to look at. */
  private static final int SEARCHED_PER_RETURN = 16;

  /**
   * Among schemas a reset also drops the plans of the neighbours, so a proof pays for itself with
   * fewer returns than {@link LookupPrice#ofNamespace} says.
   */
  private static final int LOST_PLANS_FACTOR = 4;

  /** A lookup that one session is to make. The first namespace is that session's own. */
  record Lookup(List<Namespace> namespaces, Set<Name> names) {}

  private final LookupPrice price;

  /** The least recently entered comes first. */
  @GuardedBy("this")
  private final Map<Namespace.Key, Namespace> namespaces = new LinkedHashMap<>(2, 0.75f, true);

  @GuardedBy("this")
  private int bytes;

  @GuardedBy("this")
  private Set<Name> asked = Set.of();

  /** The names that are new since the last lookup. */
  @GuardedBy("this")
  private final Set<Name> wanted = new HashSet<>(0);

  /** How many edges of the catalog a name leads to in each namespace. It starts as a guess. */
  @GuardedBy("this")
  private double edgesPerName = 0.5;

  @GuardedBy("this")
  private int returnsSinceSearch;

  @GuardedBy("this")
  private @Nullable Long nextLookupAt;

  /** When a return that needs no lookup is next to search for namespaces that do. */
  private volatile long lookOutAt;

  Prover(LookupPrice price) {
    this.price = price;
  }

  synchronized Namespace namespace(Namespace.Key key) {
    Namespace namespace = namespaces.get(key);
    if (namespace == null) {
      namespace = new Namespace(key);
      namespaces.put(key, namespace);
      for (bytes += key.bytes(); bytes > MOST_BYTES; ) {
        Namespace.Key oldest = namespaces.keySet().iterator().next();
        namespaces.remove(oldest);
        bytes -= oldest.bytes();
      }
    }
    return namespace;
  }

  /** Puts names on the list for the next lookup. */
  synchronized void want(Names names) {
    if (wanted.size() + names.all().size() <= MOST_NAMES && !asked.containsAll(names.all())) {
      wanted.addAll(names.all());
    }
  }

  /**
   * Counts a return that a proof spared a reset. The caller makes the lookup, if it gets one.
   *
   * @param practised whether the caller's backend has made a lookup before
   */
  @Nullable Lookup countHit(Namespace namespace, Proof used, boolean practised, long now) {
    count(namespace);
    long dueBy = practised ? now : now - HEAD_START;
    boolean ageing = dueBy - used.stamp().at() >= RENEW_AFTER;
    // A rare schema may have no return while its proof ages, so its neighbours look out for it.
    boolean looksOut = namespace.schemas != null && dueBy - lookOutAt >= 0;
    return ageing || looksOut
        ? tryClaim(namespace, ageing, used.stamp().schemaVersion(), now)
        : null;
  }

  /** Counts a return with names that no proof knew. The caller makes the lookup, if it gets one. */
  synchronized @Nullable Lookup countMiss(Namespace namespace, long schemaVersion, long now) {
    if (namespace.demand() == 0 || now - namespace.countingSince >= Stamp.LIFE_NANOS) {
      namespace.restartCount(now);
    }
    count(namespace);
    namespace.missed = true;
    return tryClaim(namespace, true, schemaVersion, now);
  }

  /** Takes a round trip on a clean session that is in the lookup's first namespace. */
  void run(Lookup lookup, DriverConnection driver, Stamp stamp) throws SQLException {
    ProofLookup.Result result = ProofLookup.run(driver, lookup, stamp);
    synchronized (this) {
      int count = lookup.namespaces().size();
      for (int i = 0; i < count; i++) {
        lookup.namespaces().get(i).proof = result.proofs().get(i);
        lookup.namespaces().get(i).missed = false;
      }
      // A lookup may have failed for its size, so the next one is smaller.
      edgesPerName =
          result.edges().isEmpty()
              ? Math.min(LookupPrice.MOST, 4 * Math.max(1, edgesPerName))
              : result.edges().getAsInt() / (count * Math.max(1.0, lookup.names().size()));
    }
  }

  private synchronized @Nullable Lookup tryClaim(
      Namespace own, boolean ownIsDue, long schemaVersion, long now) {
    if ((nextLookupAt != null && now - nextLookupAt < 0)
        || ++returnsSinceSearch < namespaces.size() / SEARCHED_PER_RETURN) {
      return null;
    }
    returnsSinceSearch = 0;
    int each = LookupPrice.ofNamespace(asked.size() + wanted.size(), edgesPerName);
    List<Namespace> due = findDue(own, each, RENEW_AFTER, schemaVersion, now);
    int room = LookupPrice.MOST / each;
    Set<Namespace> chosen = new LinkedHashSet<>(List.of(own));
    due.stream().limit(room).forEach(chosen::add);
    double demand = ownIsDue ? 0 : -own.demand();
    for (Namespace namespace : chosen) {
      demand += namespace.demand();
    }
    if (demand < LookupPrice.LEAST || demand < price.at(now)) {
      lookOutAt = now + LEAST_INTERVAL;
      return null;
    }
    if (due.size() < room) {
      // Proofs that are renewed together age together, which makes for fewer lookups from now on.
      Iterator<Namespace> early =
          findDue(own, each, RENEW_AFTER / 2, schemaVersion, now).iterator();
      while (early.hasNext() && chosen.size() <= room) {
        chosen.add(early.next());
      }
    }
    price.countLookup(now);
    long next = now + (due.size() > room ? BACKLOG_INTERVAL : LEAST_INTERVAL);
    nextLookupAt = next;
    lookOutAt = next;
    chosen.forEach(namespace -> namespace.restartCount(now));
    return new Lookup(List.copyOf(chosen), takeNames());
  }

  /** The other namespaces that lack a proof under this age and are worth one, the busiest first. */
  @GuardedBy("this")
  private List<Namespace> findDue(Namespace own, int cost, long age, long schemaVersion, long now) {
    List<Namespace> due = new ArrayList<>(0);
    for (Namespace namespace : namespaces.values()) {
      Proof proof = namespace.proof(schemaVersion, now);
      if (proof == null && namespace.proof != null) {
        namespace.proof = null; // It would keep an old set of names alive.
      }
      if (namespace != own
          && namespace.schemas != null
          && namespace.demand() * LOST_PLANS_FACTOR >= cost
          && now - namespace.countingSince < Stamp.LIFE_NANOS
          && (proof == null || namespace.missed || now - proof.stamp().at() >= age)) {
        due.add(namespace);
      }
    }
    // Hits go on being counted, and a sort needs an order that holds still.
    return due.stream()
        .map(namespace -> Map.entry(namespace, namespace.returns))
        .sorted(comparingInt(counted -> -counted.getValue()))
        .map(Map.Entry::getKey)
        .toList();
  }

  @GuardedBy("this")
  private Set<Name> takeNames() {
    if (!wanted.isEmpty()) {
      wanted.addAll(asked.stream().limit(MOST_NAMES - wanted.size()).toList());
      asked = Set.copyOf(wanted);
      wanted.clear();
    }
    return asked;
  }

  private static void count(Namespace namespace) {
    if (namespace.returns < LookupPrice.MOST) {
      namespace.returns++;
    }
  }
}
