package io.rockpool.benchmarks;

import static java.util.Comparator.comparingDouble;
import static java.util.Map.entry;

import io.rockpool.benchmarks.contenders.Entrant;
import io.rockpool.benchmarks.contenders.Tenancy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToDoubleFunction;

/** Holds the standings of one run against the project's targets. */
final class Targets {
  private static final double OVER_BEST = 1.4;
  private static final double OVER_USUAL_SIZE = 2;
  private static final double OVER_ANY_ONE = 2;

  /** The least lead where tenants share a login, and the workload has no goal of its own. */
  private static final Goal ON_ANY_MIX = new Goal(0.9);

  /** By workload. One that goes through JPA, or another of Rockpool's ways, has its namesake's. */
  private static final Map<String, Goal> GOALS =
      Map.ofEntries(
          entry("app-single", new Goal(0.9, 1.1)),
          entry("app-rows", new Goal(0.95, 1.3)),
          entry("app-schemas", new Goal(1.05, 1.5)),
          entry("app-single-1ms", new Goal(1.35, 1.45)),
          entry("app-rows-1ms", new Goal(1.7, 2)),
          entry("app-schemas-1ms", new Goal(1.8, 2)),
          entry("app-rows-pgbouncer-1ms", new Goal(1.5)),
          entry("app-schemas-pgbouncer-1ms", new Goal(1.5)),
          entry("find-single-1ms", new Goal(1.8)),
          entry("find-rows-1ms", new Goal(2.5)),
          entry("find-schemas-1ms", new Goal(2.5)),
          entry("rows-1000", new Goal(1.1)),
          entry("schemas-1000", new Goal(1.25)),
          entry("rows-1000-1ms", new Goal(2.3)),
          entry("schemas-1000-1ms", new Goal(1.6)));

  private record Goal(double floor, double aim) {
    Goal(double floor) {
      this(floor, floor);
    }
  }

  /** Rockpool's geometric mean lead over one peer, and on how many workloads that was no rival. */
  record Mean(Entrant peer, double lead, int overBudget) {}

  private Targets() {}

  static List<Verdict> judge(List<Standing> standings) {
    List<Verdict> verdicts = new ArrayList<>();
    for (Standing standing : standings) {
      standing.rockpool().ifPresent(ours -> judge(standing, ours, verdicts));
    }
    List<Mean> means = means(standings);
    if (!means.isEmpty()) {
      List<Mean> rivals = means.stream().filter(mean -> mean.overBudget == 0).toList();
      verdicts.add(overAll("every configuration that kept the budget", rivals));
      verdicts.add(overAll("every configuration, over budget or not", means));
    }
    return verdicts;
  }

  private static void judge(Standing standing, Row ours, List<Verdict> verdicts) {
    Scenario scenario = standing.scenario();
    String name = scenario.name();
    Optional<Row> best = standing.best();
    if (scenario.tenancy().shared() || scenario.request().ofApplication()) {
      judgeShared(standing, verdicts);
    } else if (scenario.steady()) {
      verdicts.add(lead(standing, steadyFloor(scenario), "the best peer", best));
      double fewest =
          standing.rows().stream()
              .filter(row -> !row.entrant().equals(Entrant.ROCKPOOL))
              .mapToDouble(Row::roundTrips)
              .filter(Double::isFinite)
              .min()
              .orElse(Double.NaN);
      verdicts.add(Verdict.atMost(name, "no extra round trip", ours.roundTrips(), fewest, ""));
    } else if (!scenario.paced()) {
      verdicts.add(lead(standing, OVER_BEST, "the best peer", best));
      verdicts.add(
          lead(standing, OVER_USUAL_SIZE, "every peer at size 10", standing.bestAtUsualSize()));
    }
    if (scenario.tenancy() == Tenancy.LOGINS) {
      verdicts.add(latency(name, "p99", ours, best, Result::p99Millis));
      verdicts.add(latency(name, "worst tenant", ours, best, Result::worstTenantMillis));
      verdicts.add(latency(name, "longest wait", ours, best, Result::maxMillis));
    }
    verdicts.add(Verdict.atMost(name, "no failed request", (double) ours.failures(), 0, ""));
    int budget = scenario.workload().budget();
    verdicts.add(
        Verdict.atMost(
            name, "within the budget in every round", ours.highest(Result::peak), budget, ""));
  }

  /** Rockpool resets a session after a write, and its peers reset nothing. */
  private static double steadyFloor(Scenario scenario) {
    if (scenario.durable()) {
      return 0.75;
    }
    return scenario.request().writes() || scenario.request() == Request.LOCAL_TENANT ? 0.95 : 0.93;
  }

  private static void judgeShared(Standing standing, List<Verdict> verdicts) {
    String name = standing.scenario().name().replaceAll("-(jpa|derived|datasource)", "");
    Goal goal = GOALS.getOrDefault(name, ON_ANY_MIX);
    verdicts.add(lead(standing, goal.floor, "the best peer", standing.best()));
    if (goal.aim > goal.floor) {
      verdicts.add(lead(standing, goal.aim, "the best peer (the aim)", standing.best()));
    }
  }

  private static Verdict lead(Standing standing, double floor, String of, Optional<Row> rival) {
    return Verdict.atLeast(
        standing.scenario().name(),
        floor,
        of,
        rival.map(standing::lead).orElse(Double.NaN),
        rival.map(row -> row.entrant().name() + (row.screened() ? " (screen)" : "")).orElse(""));
  }

  private static Verdict latency(
      String name, String what, Row ours, Optional<Row> best, ToDoubleFunction<Result> figure) {
    double theirs = best.map(row -> row.median(figure)).orElse(Double.NaN);
    return Verdict.atMost(
        name, what + " no worse than the fastest peer's", ours.median(figure), theirs, " ms");
  }

  private static Verdict overAll(String of, List<Mean> means) {
    Optional<Mean> closest = means.stream().findFirst();
    return Verdict.atLeast(
        "first five",
        OVER_ANY_ONE,
        of,
        closest.map(Mean::lead).orElse(Double.NaN),
        closest.map(mean -> mean.peer.name()).orElse(""));
  }

  /** The closest peer first. Empty unless Rockpool ran all five headline workloads. */
  static List<Mean> means(List<Standing> standings) {
    List<Standing> five =
        standings.stream()
            .filter(
                each -> Scenario.HEADLINE.contains(each.scenario()) && each.rockpool().isPresent())
            .toList();
    if (five.size() < Scenario.HEADLINE.size()) {
      return List.of();
    }
    return five.get(0).rows().stream()
        .map(Row::entrant)
        .filter(Entrant::isPeer)
        .map(peer -> mean(peer, five))
        .sorted(comparingDouble(Mean::lead))
        .toList();
  }

  private static Mean mean(Entrant peer, List<Standing> standings) {
    double product = 1;
    int overBudget = 0;
    for (Standing standing : standings) {
      Row row = standing.row(peer).orElseThrow();
      product *= standing.lead(row);
      overBudget += standing.overBudget(row) ? 1 : 0;
    }
    return new Mean(peer, Math.pow(product, 1.0 / standings.size()), overBudget);
  }
}
