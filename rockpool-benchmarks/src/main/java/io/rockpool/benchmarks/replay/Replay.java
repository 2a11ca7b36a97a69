package io.rockpool.benchmarks.replay;

import static io.rockpool.benchmarks.Markdown.number;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.rockpool.benchmarks.Markdown;
import io.rockpool.benchmarks.Scenario;
import io.rockpool.internal.target.Access;
import io.rockpool.internal.target.Target;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code ./benchmark replay}. */
@Command(
    name = "replay",
    description = "Replays the churn workloads on the real policy with a simulated clock.")
public final class Replay implements Callable<Integer> {
  @Option(names = "--warm-up", description = "Simulated seconds before measuring.")
  private int warmUp = 10;

  @Option(names = "--seconds", description = "Simulated seconds measured.")
  private int seconds = 30;

  @Option(
      names = {"-m", "--mix"},
      description = "A workload of your own, as for the real runs.")
  private List<String> mixes = new ArrayList<>();

  @Override
  public Integer call() throws IOException, SQLException {
    Target target = Access.parse("postgres://tenant@simulated/db").target();
    List<Scenario> scenarios =
        mixes.isEmpty()
            ? Scenario.LOGINS.stream()
                .filter(
                    each -> !each.paced() && each.workload().targets() > each.workload().budget())
                .toList()
            : mixes.stream().map(Scenario::mix).toList();
    List<List<String>> rows = new ArrayList<>();
    for (Scenario scenario : scenarios) {
      int budget = scenario.workload().budget();
      Simulation run = new Simulation(scenario.workload(), scenario.delay().toNanos(), target);
      run.run(SECONDS.toNanos(warmUp), SECONDS.toNanos(seconds));
      double requests = (double) run.latency.getTotalCount();
      rows.add(
          List.of(
              scenario.name(),
              number(requests / seconds),
              number(run.latency.getValueAtPercentile(99) / 1e6),
              number(run.worstTenantNanos() / 1e6),
              number(run.logins / requests),
              number(Bounds.leastRecentlyUsed(run.trace, run.warmUpRequests, budget)),
              number(Bounds.mostPopular(run.trace, run.warmUpRequests, budget)),
              number(Bounds.belady(run.trace, run.warmUpRequests, budget))));
    }
    Markdown report = new Markdown();
    report.paragraph(
        "Simulated. The last four columns are logins per request. The textbook policies serve one"
            + " request at a time, so they need no second connection and get no help from queues.");
    report.table(
        List.of(
            "Workload",
            "Requests/s",
            "p99 ms",
            "Worst tenant ms",
            "Rockpool",
            "LRU",
            "Most popular",
            "Belady"),
        rows);
    report.publish("replay.md");
    return 0;
  }
}
