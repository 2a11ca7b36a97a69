package io.rockpool.demo;

import io.rockpool.PoolRegistry;
import io.rockpool.RegistryStats;
import io.rockpool.testkit.SessionSampler;
import java.io.PrintStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToIntFunction;

/** Prints progress while the traffic runs, then the verdict. */
final class Report {
  private static final String PROGRESS = "%5s %10s %8s %11s %17s %15s %9s%n";
  private static final String CHECK = "  %-44s %7s %7s   %s%n";
  private static final int UNKNOWN = -1;

  private final Options options;
  private final Tenants tenants;
  private final PoolRegistry pools;
  private final Traffic traffic;
  private final PrintStream out;
  private final List<String> failures = new ArrayList<>();
  private int peakPools;

  Report(Options options, Tenants tenants, PoolRegistry pools, Traffic traffic, PrintStream out) {
    this.options = options;
    this.tenants = tenants;
    this.pools = pools;
    this.traffic = traffic;
    this.out = out;
  }

  /** Returns when the traffic has ended. */
  void follow() throws InterruptedException {
    out.printf(
        "%n%d clients send skewed traffic for %d s. Server sessions are from pg_stat_activity.%n",
        options.clients, options.seconds);
    if (tenants.all().size() > options.maxPools) {
      out.println("There are more tenants than pools, so expect one warning and many evictions.");
    }
    out.println();
    out.printf(
        PROGRESS,
        "time",
        "requests",
        "failed",
        "pools",
        "server sessions",
        "pools evicted",
        "logins");
    long start = System.nanoTime();
    long shown = 0;
    do {
      Thread.sleep(10);
      RegistryStats stats = pools.stats();
      peakPools = Math.max(peakPools, stats.pools());
      long second = Duration.ofNanos(System.nanoTime() - start).toSeconds();
      if (second > shown) {
        shown = second;
        out.printf(
            PROGRESS,
            second + " s",
            number(traffic.requests.sum()),
            number(traffic.failed.sum() + traffic.misrouted.sum()),
            stats.pools() + " / " + options.maxPools,
            number(busiestServer(SessionSampler::current)) + " / " + options.maxConnections,
            number(stats.totals().poolEvictions()),
            number(stats.totals().logins()));
      }
    } while (traffic.running());
  }

  /** Tells whether every check passed. */
  boolean summarize() {
    tenants.close();
    RegistryStats.Totals totals = pools.stats().totals();
    out.printf(
        "%n%,d requests reached %,d of %,d tenants, with %,d logins and %,d pools evicted.%n",
        traffic.requests.sum(),
        traffic.served.size(),
        tenants.all().size(),
        totals.logins(),
        totals.poolEvictions());
    out.printf(
        "Tenants that got their own answer: %s.%n%n",
        tenants.byKind(tenant -> traffic.served.contains(tenant.name())));
    out.printf(CHECK, "", "seen", "bound", "result");
    check("Most pools at once", peakPools, options.maxPools);
    checkSessions("Most sessions on a server", SessionSampler::peak, options.maxConnections);
    checkSessions("Most sessions of one tenant", tenants.peakOfOneTenant(), options.poolSize());
    check("Failed requests", traffic.failed.sum(), 0);
    check("Answers from the wrong tenant", traffic.misrouted.sum(), 0);
    traffic.firstProblem().ifPresent(problem -> out.printf("%nFirst problem: %s%n", problem));
    out.printf("%n%s%n", failures.isEmpty() ? "PASSED" : "FAILED: " + String.join("; ", failures));
    return failures.isEmpty();
  }

  private void checkSessions(String what, ToIntFunction<SessionSampler> reading, int bound) {
    int seen = busiestServer(reading);
    if (seen == UNKNOWN) {
      out.printf(CHECK, what, number(seen), bound, "FAILED: pg_stat_activity could not be read");
      failures.add(what);
    } else if (seen == 0) {
      out.printf(CHECK, what, seen, bound, "not checked: no server showed a session of ours");
    } else {
      check(what, seen, bound);
    }
  }

  private void check(String what, long seen, int bound) {
    out.printf(CHECK, what, number(seen), bound, seen <= bound ? "ok" : "FAILED");
    if (seen > bound) {
      failures.add(what);
    }
  }

  private int busiestServer(ToIntFunction<SessionSampler> reading) {
    try {
      return tenants.samplers().stream().mapToInt(reading).max().orElseThrow();
    } catch (IllegalStateException samplingFailed) {
      return UNKNOWN;
    }
  }

  private static String number(long value) {
    return value == UNKNOWN ? "?" : "%,d".formatted(value);
  }
}
