package io.rockpool.benchmarks;

import io.rockpool.benchmarks.contenders.Entrant;
import io.rockpool.testkit.PgBouncer;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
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
import java.util.function.Consumer;

/**
 * Decides who runs when. Short runs are imprecise, so every size is screened briefly, and then
 * Rockpool and the best rivals take turns over several rounds.
 */
final class Contest {
  /** How many of the fastest rivals, and of Rockpool's sizes, are measured again. */
  static final int FINALISTS = 2;

  /** The fixed arrival rate, as a share of the best rival's capacity. */
  static final double UTILIZATION = 0.7;

  /** Warm peers are screened in turns too, so that one hiccup does not put the best one out. */
  private static final int SCREEN_ROUNDS = 3;

  /** The share of the time that the JIT compiler may still be at work when measuring starts. */
  private static final double IDLE_COMPILER = 0.1;

  private final Site site;
  private final List<Entrant> entrants;
  private final Timing timing;
  private final Map<Scenario, Standing> standings = new LinkedHashMap<>();

  /** The seed of the last unmeasured turn, which is past those of the measured rounds. */
  private long rehearsals = 1_000_000;

  private interface Turn {
    Result take(Entrant entrant, long seed) throws SQLException, InterruptedException;
  }

  private interface Run {
    Result on(Load load) throws SQLException, InterruptedException;
  }

  private Contest(Site site, List<Entrant> entrants, Timing timing) {
    this.site = site;
    this.entrants = entrants;
    this.timing = timing;
  }

  /** Passes on the standings so far after each scenario, so that a run cut short is not lost. */
  static List<Standing> hold(
      Site site,
      List<Scenario> scenarios,
      List<Entrant> entrants,
      Timing timing,
      Consumer<List<Standing>> progress)
      throws SQLException, InterruptedException {
    Contest contest = new Contest(site, entrants, timing);
    contest.warmCompiler(scenarios);
    for (Scenario scenario : scenarios) {
      if (scenario.pooled() && !PgBouncer.isInstalled()) {
        System.err.println(scenario.name() + ": skipped, since PgBouncer is not installed");
      } else if (!contest.eligible(scenario).isEmpty()) {
        contest.standing(scenario);
        progress.accept(List.copyOf(contest.standings.values()));
      }
    }
    return List.copyOf(contest.standings.values());
  }

  /** A server with enough tenants, and connections for any peer however far over its budget. */
  static Site siteFor(List<Scenario> scenarios) throws SQLException {
    int roles = 0;
    int connections = 0;
    for (Scenario scenario : scenarios) {
      Workload workload = scenario.workload();
      int together =
          scenario.steady() ? (int) Entrant.ALL.stream().filter(scenario::admits).count() : 1;
      roles = Math.max(roles, together * Field.rolesPerEntrant(scenario));
      connections =
          Math.max(
              connections, Math.max(10, together) * workload.budget() + 4 * workload.threads());
    }
    return new Site(roles, connections);
  }

  /**
   * Runs each kind of entrant that gets new pools for every turn, so that none is measured
   * uncompiled. Logins are few, so their code can take a minute to reach the optimizing compiler.
   */
  private void warmCompiler(List<Scenario> scenarios) throws SQLException, InterruptedException {
    Set<Entrant.Kind> done = new HashSet<>();
    for (Scenario scenario : scenarios.stream().filter(each -> !each.steady()).toList()) {
      for (Entrant entrant : eligible(scenario)) {
        if (done.add(entrant.kind())) {
          try (Field field = new Field(site, scenario)) {
            Turn turn =
                (each, seed) ->
                    field.load(each).flatOut(Duration.ZERO, timing.shortWarmUp(), ++rehearsals);
            awaitCompiler(List.of(entrant), turn, timing.compilerPatience().multipliedBy(5));
          }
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
    if (!scenario.steady()) {
      return new Standing(scenario, 0, onFreshPools(scenario));
    }
    List<Row> rows = new ArrayList<>();
    for (Row row : onWarmPools(scenario)) {
      double trips = row.screened() ? Double.NaN : Field.roundTrips(site, scenario, row.entrant());
      rows.add(new Row(row.entrant(), row.runs(), row.screened(), trips));
    }
    return new Standing(scenario, 0, rows);
  }

  private List<Row> onFreshPools(Scenario scenario) throws SQLException, InterruptedException {
    List<Entrant> finalists = new ArrayList<>(eligible(scenario));
    Turn brief =
        (entrant, seed) ->
            alone(
                scenario, entrant, load -> load.flatOut(timing.shortWarmUp(), timing.screen(), 0));
    List<Row> rows = screen(scenario, finalists, 1, brief);
    Turn full =
        (entrant, seed) ->
            alone(scenario, entrant, load -> load.flatOut(timing.warmUp(), timing.window(), seed));
    rows.addAll(rounds(finalists, timing.rounds(), full));
    return rows;
  }

  /** Telling 0.97 from 1 takes many short turns, close in time, so all the pools stay open. */
  private List<Row> onWarmPools(Scenario scenario) throws SQLException, InterruptedException {
    List<Entrant> finalists = new ArrayList<>(eligible(scenario));

    try (Field field = new Field(site, scenario)) {
      Duration warmUp = timing.shortWarmUp().dividedBy(2);
      rounds(
          finalists,
          2,
          (entrant, seed) -> field.load(entrant).flatOut(Duration.ZERO, warmUp, -seed));
      Duration length = timing.steadyWindow();
      Turn turn =
          (entrant, seed) -> field.load(entrant).flatOut(length.dividedBy(10), length, seed);
      Turn rehearsal = (entrant, seed) -> turn.take(entrant, ++rehearsals);
      // A screen beside a busy compiler can drop a contender at its best size.
      awaitCompiler(finalists, rehearsal, timing.compilerPatience().multipliedBy(5));
      List<Row> rows = screen(scenario, finalists, SCREEN_ROUNDS, rehearsal);
      for (Row loser : rows) {
        field.dismiss(loser.entrant());
      }
      long settled = System.nanoTime() + timing.settling(scenario).toNanos();
      while (System.nanoTime() - settled < 0) {
        rounds(finalists, 1, rehearsal);
      }
      awaitCompiler(finalists, rehearsal, timing.compilerPatience());
      rows.addAll(rounds(finalists, timing.steadyRounds(scenario), turn));
      return rows;
    }
  }

  /**
   * Removes all but the best peers and Rockpool's best sizes from {@code finalists}, and returns
   * how the removed ones did.
   */
  private static List<Row> screen(Scenario scenario, List<Entrant> finalists, int rounds, Turn turn)
      throws SQLException, InterruptedException {
    List<Row> losers = new ArrayList<>();
    List<Entrant> peers = finalists.stream().filter(Entrant::isPeer).toList();
    if (peers.size() > FINALISTS
        || finalists.stream().filter(Entrant::isSizedRockpool).count() > FINALISTS) {
      // On warm pools everybody runs, so that no finalist starts with warmer caches than another.
      List<Row> rows = rounds(scenario.steady() ? finalists : peers, rounds, turn);
      Set<Entrant> picked = pick(new Standing(scenario, 0, rows));
      for (Row row : rows) {
        if (row.entrant().size() > 0 && !picked.contains(row.entrant())) {
          finalists.remove(row.entrant());
          losers.add(new Row(row.entrant(), row.runs(), true, Double.NaN));
        }
      }
    }
    return losers;
  }

  /** Has the entrants take turns until the JIT compiler is nearly idle, or has had its time. */
  private static void awaitCompiler(List<Entrant> finalists, Turn turn, Duration patience)
      throws SQLException, InterruptedException {
    CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
    // A compilation counts only once it ends, so each look spans about six turns.
    int rounds = Math.max(1, 6 / finalists.size());
    long start = System.nanoTime();
    double busy;
    do {
      long began = System.nanoTime();
      long compiledMillis = compiler.getTotalCompilationTime();
      rounds(finalists, rounds, turn);
      busy =
          (compiler.getTotalCompilationTime() - compiledMillis) * 1e6 / (System.nanoTime() - began);
    } while (busy > IDLE_COMPILER && System.nanoTime() - start < patience.toNanos());
  }

  private static Set<Entrant> pick(Standing standing) {
    Set<Entrant> picked = new LinkedHashSet<>();
    standing.rivals().stream().limit(FINALISTS).forEach(row -> picked.add(row.entrant()));
    standing.rows().stream()
        .map(Row::entrant)
        .filter(Entrant::isSizedRockpool)
        .limit(FINALISTS)
        .forEach(picked::add);
    return picked;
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

  /** Gives a new contender the server to itself. */
  private Result alone(Scenario scenario, Entrant entrant, Run run)
      throws SQLException, InterruptedException {
    try (Field field = new Field(site, scenario)) {
      return run.on(field.load(entrant));
    }
  }

  private List<Entrant> eligible(Scenario scenario) {
    return entrants.stream().filter(scenario::admits).toList();
  }
}
