package io.rockpool.internal.registry;

import io.rockpool.RegistryStats;
import io.rockpool.RegistryStats.Holder;
import io.rockpool.RegistryStats.Totals;
import io.rockpool.RegistryStats.Usage;
import io.rockpool.ResetReason;
import io.rockpool.internal.pool.Counters;
import io.rockpool.internal.pool.Counters.Event;
import io.rockpool.internal.pool.Pool;
import io.rockpool.internal.pool.Server;
import io.rockpool.internal.pool.Slot;
import io.rockpool.internal.target.Access;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/** Copies the state machine into {@link RegistryStats}. */
public final class Snapshots {
  private static final Usage UNUSED = new Usage(0, 0, 0, 0);

  private Snapshots() {}

  /** A pool's figures, before the naming and sorting that need not hold up the lock. */
  private record Row(
      Pool pool, long lastUse, int handles, Usage usage, int waiters, List<Holder> holders) {
    RegistryStats.Pool named(Registry registry) {
      String tenant = registry.pools.profileOf(pool).tenant;
      return new RegistryStats.Pool(
          pool.target().toString(), tenant, pool.size(), handles, usage, waiters, holders);
    }
  }

  public static RegistryStats take(Registry registry) {
    List<Row> rows = new ArrayList<>();
    RegistryStats sums =
        registry.pools.inspect(
            (pools, servers, slots, now) -> {
              int handles = 0;
              for (Pool pool : pools) {
                Row row = row(registry, pool, now);
                handles += row.handles;
                if (pool.isAdmitted()) {
                  rows.add(row);
                }
              }
              return new RegistryStats(
                  rows.size(),
                  handles,
                  registry.pools.waiting(),
                  usage(slots),
                  registry.settings.limits(),
                  totals(registry, slots),
                  servers.stream().map(Snapshots::server).toList(),
                  List.of());
            });
    rows.sort(Comparator.comparingLong(Row::lastUse));
    return new RegistryStats(
        sums.pools(),
        sums.handles(),
        sums.waiters(),
        sums.usage(),
        sums.limits(),
        sums.totals(),
        sums.perServer(),
        rows.stream().map(row -> row.named(registry)).toList());
  }

  static RegistryStats.Pool take(Registry registry, Access access) {
    Profile profile = registry.settings.profiles().of(access);
    Pool pool = registry.pools.find(profile.key);
    if (pool != null) {
      Row row = registry.pools.inspect((pools, servers, slots, now) -> row(registry, pool, now));
      return row.named(registry);
    }
    String name = access.target().toString();
    return new RegistryStats.Pool(name, null, profile.options.poolSize(), 0, UNUSED, 0, List.of());
  }

  static Usage usage(Collection<Slot> slots) {
    if (slots.isEmpty()) {
      return UNUSED;
    }
    int[] counts = new int[Slot.GONE + 1];
    slots.forEach(slot -> counts[slot.state()]++);
    return new Usage(
        counts[Slot.IDLE], counts[Slot.BORROWED], counts[Slot.OPENING], counts[Slot.CLOSING]);
  }

  private static Row row(Registry registry, Pool pool, long now) {
    List<Slot> slots = pool.slots();
    List<Holder> holders = new ArrayList<>(0);
    for (Slot slot : slots) {
      if (slot.state() == Slot.BORROWED) {
        Borrower borrower = registry.entry(slot).borrower;
        holders.add(
            new Holder(borrower.thread, borrower.tenant, Duration.ofNanos(slot.heldFor(now))));
      }
    }
    return new Row(
        pool, pool.lastUse() - now, pool.handles(), usage(slots), pool.waiting(), holders);
  }

  private static RegistryStats.Server server(Server server) {
    return new RegistryStats.Server(
        server.share().toString(),
        server.limit(),
        usage(server.slots()),
        server.waiting(),
        server.isReachable(),
        server.isThrottled());
  }

  private static Totals totals(Registry registry, Collection<Slot> slots) {
    Counters counters = registry.pools.counters();
    Map<ResetReason, Long> resets = new EnumMap<>(ResetReason.class);
    for (ResetReason reason : ResetReason.values()) {
      resets.put(reason, registry.knowledge.fullResets(reason));
    }
    SortedMap<Duration, Long> within = new TreeMap<>();
    long waits = 0;
    while (within.size() < counters.waits.length() - 1) {
      waits += counters.waits.get(within.size());
      within.put(Duration.ofMillis(1L << within.size()), waits);
    }
    return new Totals(
        counters.get(Event.BORROWS) + slots.stream().mapToLong(Slot::uses).sum(),
        waits + counters.waits.get(within.size()),
        Duration.of(counters.get(Event.WAIT_MICROS), ChronoUnit.MICROS),
        Collections.unmodifiableSortedMap(within),
        counters.get(Event.LOGINS),
        counters.get(Event.FAILED_LOGINS),
        counters.get(Event.POOL_EVICTIONS),
        counters.get(Event.CONNECTION_EVICTIONS),
        counters.get(Event.REFUSALS),
        counters.get(Event.TIMEOUTS),
        Collections.unmodifiableMap(resets),
        counters.get(Event.DISCARDS),
        counters.get(Event.LEAKED_HANDLES),
        counters.get(Event.LEAKED_CONNECTIONS),
        counters.get(Event.LEAK_WARNINGS),
        counters.get(Event.MOVES));
  }
}
