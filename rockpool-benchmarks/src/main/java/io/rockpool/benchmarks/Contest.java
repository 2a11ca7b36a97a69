package io.rockpool.benchmarks;

import static java.util.Objects.requireNonNull;

import io.rockpool.benchmarks.contenders.Contender;
import io.rockpool.benchmarks.contenders.Entrant;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.Tenant;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Decides who runs when. Short runs are imprecise, so every peer is screened briefly, and then
 * Rockpool and the best rivals take turns over several rounds.
 */
final class Contest {
  /** How many of the fastest rivals are measured again. */
  static final int FINALISTS = 2;

  /** The fixed arrival rate, as a share of the best rival's capacity. */
  static final double UTILIZATION = 0.7;

  private static final int COUNTED_REQUESTS = 50;

  private final Site site;
  private final List<Entrant> entrants;
  private final Timing timing;
  private final Map<Scenario, Standing> standings = new LinkedHashMap<>();

  private interface Turn {
    Result take(Entrant entrant, long seed) throws SQLException, InterruptedException;
  }

  private interface Run<T> {
    T on(Load load) throws SQLException, InterruptedException;
  }

  private Contest(Site site, List<Entrant> entrants, Timing timing) {
    this.site = site;
    this.entrants = entrants;
    this.timing = timing;
  }

  static List<Standing> hold(
      Site site, List<Scenario> scenarios, List<Entrant> entrants, Timing timing)
      throws SQLException, InterruptedException {
    Contest contest = new Contest(site, entrants, timing);
    contest.warmCompiler(scenarios);
    for (Scenario scenario : scenarios) {
      if (!contest.eligible(scenario).isEmpty()) {
        contest.standing(scenario);
      }
    }
    return List.copyOf(contest.standings.values());
  }

  /** A server with enough tenants, and connections for any peer however far over its budget. */
  static Site siteFor(List<Scenario> scenarios) throws SQLException {
    int tenants = 0;
    int connections = 0;
    for (Scenario scenario : scenarios) {
      Workload workload = scenario.workload();
      // In steady rounds, the finalists, Rockpool and the driver each have roles of their own.
      tenants =
          Math.max(
              tenants, scenario.steady() ? (FINALISTS + 2) * block(scenario) : workload.targets());
      connections = Math.max(connections, 10 * workload.budget() + 4 * workload.threads());
    }
    return new Site(tenants, connections);
  }

  /** Runs each kind of entrant on each kind of scenario, so that none is measured uncompiled. */
  private void warmCompiler(List<Scenario> scenarios) throws SQLException, InterruptedException {
    System.err.println("warming the compiler");
    Set<List<?>> done = new HashSet<>();
    for (Scenario scenario : scenarios) {
      for (Entrant entrant : eligible(scenario)) {
        if (done.add(List.of(entrant.kind(), scenario.request(), scenario.steady()))) {
          Duration length = timing.compilerWarmUp(scenario);
          alone(scenario, entrant, load -> load.flatOut(Duration.ZERO, length, -1));
        }
      }
    }
  }

  private Standing standing(Scenario scenario) throws SQLException, InterruptedException {
    Standing standing = standings.get(scenario);
    if (standing == null) {
      standing = scenario.paced() ? atFixedRate(scenario) : atCapacity(scenario);
      standings.put(scenario, standing);
    }
    return standing;
  }

  private Standing atCapacity(Scenario scenario) throws SQLException, InterruptedException {
    System.err.println(scenario.name() + ": " + scenario.workload());
    List<Entrant> finalists = new ArrayList<>(eligible(scenario));
    List<Entrant> peers = finalists.stream().filter(Entrant::isPeer).toList();
    List<Row> rows = new ArrayList<>();
    if (peers.size() > FINALISTS) {
      for (Entrant peer : peers) {
        Result run =
            alone(scenario, peer, load -> load.flatOut(timing.shortWarmUp(), timing.screen(), 0));
        rows.add(new Row(peer, List.of(run), true, Double.NaN));
      }
      Set<Entrant> picked = pick(new Standing(scenario, 0, rows));
      finalists.removeIf(entrant -> entrant.isPeer() && !picked.contains(entrant));
      rows.removeIf(row -> picked.contains(row.entrant()));
    }
    rows.addAll(
        scenario.steady() ? onWarmPools(scenario, finalists) : onFreshPools(scenario, finalists));
    return new Standing(scenario, 0, rows);
  }

  private static Set<Entrant> pick(Standing standing) {
    Set<Entrant> picked = new LinkedHashSet<>();
    standing.rivals().stream().limit(FINALISTS).forEach(row -> picked.add(row.entrant()));
    return picked;
  }

  private List<Row> onFreshPools(Scenario scenario, List<Entrant> finalists)
      throws SQLException, InterruptedException {
    return rounds(
        finalists,
        timing.rounds(),
        (entrant, seed) ->
            alone(scenario, entrant, load -> load.flatOut(timing.warmUp(), timing.window(), seed)));
  }

  /** Telling 0.97 from 1 takes many short turns, close in time, so all the pools stay open. */
  private List<Row> onWarmPools(Scenario scenario, List<Entrant> finalists)
      throws SQLException, InterruptedException {
    List<Contender> open = new ArrayList<>();
    List<Row> timed;
    try {
      Map<Entrant, Load> loads = new LinkedHashMap<>();
      for (Entrant entrant : finalists) {
        Contender contender = open(entrant, scenario);
        Load load = new Load(site, scenario, contender, tenants(scenario, open.size(), null));
        open.add(contender);
        loads.put(entrant, load);
        load.flatOut(Duration.ZERO, timing.shortWarmUp(), 0);
      }
      Duration turn = timing.steadyWindow();
      timed =
          rounds(
              finalists,
              timing.steadyRounds(),
              (entrant, seed) ->
                  requireNonNull(loads.get(entrant)).flatOut(turn.dividedBy(10), turn, seed));
    } finally {
      for (Contender contender : open) {
        contender.close();
      }
    }
    site.awaitEmpty();
    List<Row> rows = new ArrayList<>();
    for (Row row : timed) {
      rows.add(new Row(row.entrant(), row.runs(), false, roundTrips(scenario, row.entrant())));
    }
    return rows;
  }

  private Standing atFixedRate(Scenario scenario) throws SQLException, InterruptedException {
    Standing capacity = standing(scenario.unpaced());
    double rate = Math.max(1, UTILIZATION * capacity.best().orElse(capacity.rows().get(0)).rate());
    System.err.println(scenario.name() + ": " + Math.round(rate) + " requests/s");
    Set<Entrant> picked = pick(capacity);
    List<Entrant> finalists =
        eligible(scenario).stream()
            .filter(each -> !each.isPeer() || picked.contains(each))
            .toList();
    Turn turn =
        (entrant, seed) ->
            alone(
                scenario,
                entrant,
                load -> {
                  // Filling the pools first keeps a cold start's backlog out of the window.
                  load.flatOut(Duration.ZERO, timing.warmUp(), -seed);
                  return load.paced(rate, timing.shortWarmUp(), timing.pacedWindow(), seed);
                });
    return new Standing(scenario, rate, rounds(finalists, timing.rounds(), turn));
  }

  /** Everyone gets the same seed in a round, and another entrant goes first in the next. */
  private static List<Row> rounds(List<Entrant> finalists, int rounds, Turn turn)
      throws SQLException, InterruptedException {
    Map<Entrant, List<Result>> runs = new LinkedHashMap<>();
    List<Entrant> order = new ArrayList<>(finalists);
    for (int round = 1; round <= rounds; round++) {
      for (Entrant entrant : order) {
        runs.computeIfAbsent(entrant, key -> new ArrayList<>()).add(turn.take(entrant, round));
      }
      Collections.rotate(order, 1);
    }
    return runs.entrySet().stream()
        .map(each -> new Row(each.getKey(), each.getValue(), false, Double.NaN))
        .toList();
  }

  /** Counted on the wire, after as many requests again have logged in and prepared. */
  private double roundTrips(Scenario scenario, Entrant entrant)
      throws SQLException, InterruptedException {
    try (Relay relay = Relay.to(site.server())) {
      return alone(
          scenario,
          entrant,
          relay,
          load -> {
            long before = 0;
            for (int i = 0; i < 2 * COUNTED_REQUESTS; i++) {
              if (i == COUNTED_REQUESTS) {
                before = relay.roundTrips();
              }
              load.request(0, 0, i);
            }
            return (double) (relay.roundTrips() - before) / COUNTED_REQUESTS;
          });
    }
  }

  /** Gives a new contender the server to itself, and leaves the server empty. */
  private Result alone(Scenario scenario, Entrant entrant, Run<Result> run)
      throws SQLException, InterruptedException {
    if (scenario.delay().isZero()) {
      return alone(scenario, entrant, null, run);
    }
    try (Relay relay = Relay.to(site.server())) {
      relay.delay(scenario.delay().dividedBy(2));
      return alone(scenario, entrant, relay, run);
    }
  }

  private <T> T alone(Scenario scenario, Entrant entrant, @Nullable Relay relay, Run<T> run)
      throws SQLException, InterruptedException {
    T outcome;
    try (Contender contender = open(entrant, scenario)) {
      outcome = run.on(new Load(site, scenario, contender, tenants(scenario, 0, relay)));
    }
    site.awaitEmpty();
    return outcome;
  }

  private static Contender open(Entrant entrant, Scenario scenario) {
    return entrant.open(scenario.workload().budget(), scenario.workload().threads());
  }

  private List<Entrant> eligible(Scenario scenario) {
    boolean oneTenant = scenario.workload().targets() == 1;
    return entrants.stream().filter(each -> oneTenant || !each.equals(Entrant.DRIVER)).toList();
  }

  /**
   * Pools that are open together take different blocks of roles, so the server tells them apart.
   */
  private List<Tenant> tenants(Scenario scenario, int blockNumber, @Nullable Relay relay) {
    return site.tenants().stream()
        .skip((long) blockNumber * block(scenario))
        .limit(scenario.workload().targets())
        .map(tenant -> relay == null ? tenant : tenant.via(relay))
        .toList();
  }

  /** Rounded up so that every block starts in the same database. */
  private static int block(Scenario scenario) {
    return (scenario.workload().targets() + Site.DATABASES - 1) / Site.DATABASES * Site.DATABASES;
  }
}
