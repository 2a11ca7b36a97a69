package io.rockpool.benchmarks;

import static java.util.Comparator.comparingDouble;

import io.rockpool.benchmarks.contenders.Entrant;
import io.rockpool.benchmarks.contenders.Tenancy;
import io.rockpool.benchmarks.contenders.Way;
import java.time.Duration;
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
  private static final double ON_ANY_SHARED_MIX = 0.9;

  /** For 1,000 schema or row tenants through JDBC, by their kind and the relay's delay. */
  private static final Map<List<?>, Goal> GOALS =
      Map.of(
          List.of(Tenancy.SCHEMAS, Duration.ZERO), new Goal(1.6, 2),
          List.of(Tenancy.ROWS, Duration.ZERO), new Goal(1, 1.5),
          List.of(Tenancy.SCHEMAS, Scenario.NEARBY), new Goal(1.2, 2),
          List.of(Tenancy.ROWS, Scenario.NEARBY), new Goal(1.5, 2.5));

  private record Goal(double floor, double aim) {}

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
    if (scenario.tenancy().shared()) {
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
    return scenario.request().writes() || scenario.request() == Request.LOCAL_TENANT ? 0.95 : 0.97;
  }

  private static void judgeShared(Standing standing, List<Verdict> verdicts) {
    Scenario scenario = standing.scenario();
    Goal goal =
        scenario.workload().equals(Scenario.THOUSAND_SHARED) && scenario.way() != Way.JPA
            ? GOALS.get(List.of(scenario.tenancy(), scenario.delay()))
            : null;
    verdicts.add(
        lead(
            standing,
            goal == null ? ON_ANY_SHARED_MIX : goal.floor,
            "the best peer",
            standing.best()));
    if (goal != null) {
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
