package io.rockpool.benchmarks;

import static io.rockpool.benchmarks.Markdown.number;
import static io.rockpool.benchmarks.Markdown.ratio;

import io.rockpool.benchmarks.contenders.Entrant;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Follows a service from its first request, with a cold JVM and new backends. */
@Command(
    name = "start",
    showDefaultValues = true,
    description = "Times the first minute after a start, with each contender in a new JVM.")
final class FirstMinute implements Callable<Integer> {
  private static final int STAGES = 6;

  @Option(
      names = {"-w", "--workloads"},
      split = ",",
      paramLabel = "NAME",
      description = "Which workloads to run.")
  private List<String> workloads = List.of("app-schemas", "app-rows");

  @Option(
      names = {"-c", "--contenders"},
      split = ",",
      paramLabel = "NAME",
      description = "Who runs. The first is what the others are compared with.")
  private List<String> contenders = List.of("agroal-4", "rockpool-4", "rockpool");

  @Option(
      names = {"-s", "--seconds"},
      description = "How long each runs.")
  private double seconds = 60;

  @Override
  public Integer call() throws IOException, SQLException {
    List<Scenario> scenarios = workloads.stream().map(Scenario::named).toList();
    List<Entrant> entrants = contenders.stream().map(Entrant::named).toList();
    try (Site site = Contest.siteFor(scenarios)) {
      measure(site, scenarios, entrants, Scenario.millis(seconds * 1e3)).publish("start.md");
    }
    return 0;
  }

  static Markdown measure(
      Site site, List<Scenario> scenarios, List<Entrant> entrants, Duration length)
      throws IOException, SQLException {
    Duration stage = length.dividedBy(STAGES);
    List<List<String>> rows = new ArrayList<>();
    for (Scenario scenario : scenarios) {
      double[] first = null;
      for (Entrant entrant : entrants) {
        double[] rates = rates(site, scenario, entrant, stage);
        first = first == null ? rates : first;
        double mean = mean(rates);
        List<String> row =
            new ArrayList<>(
                List.of(scenario.name(), entrant.name(), number(mean), ratio(mean / mean(first))));
        for (int i = 0; i < STAGES; i++) {
          row.add(number(rates[i]) + ", " + ratio(rates[i] / first[i]));
        }
        rows.add(row);
      }
    }
    List<String> header = new ArrayList<>(List.of("Workload", "Contender", "Requests/s", "Ratio"));
    for (int i = 1; i <= STAGES; i++) {
      header.add("To " + number(stage.multipliedBy(i).toMillis() / 1e3) + " s");
    }
    Markdown page = new Markdown();
    page.paragraph("# The first minute after a start");
    page.paragraph(Markdown.platform(site));
    page.paragraph(
        """
        Each contender ran once, alone, in a new JVM. Ratios are to a workload's first contender.
        A peer filled its pool before the clock started, and Rockpool logged in on the clock.
        """);
    page.table(header, rows);
    return page;
  }

  private static double[] rates(Site site, Scenario scenario, Entrant entrant, Duration stage)
      throws IOException, SQLException {
    System.err.println(scenario.name() + ": starting " + entrant.name());
    double[] rates = new double[STAGES];
    try (Field field = new Field(site, scenario);
        Fork fork = new Fork(site, List.of())) {
      fork.open(scenario, entrant, field.newLogins());
      for (int i = 0; i < STAGES; i++) {
        rates[i] = fork.run(stage, i).rate();
      }
    }
    return rates;
  }

  private static double mean(double[] values) {
    return Arrays.stream(values).average().orElseThrow();
  }
}
