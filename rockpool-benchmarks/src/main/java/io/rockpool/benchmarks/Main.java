package io.rockpool.benchmarks;

import static java.util.Objects.requireNonNull;

import io.rockpool.benchmarks.contenders.Entrant;
import io.rockpool.benchmarks.micro.Micro;
import io.rockpool.benchmarks.replay.Replay;
import io.rockpool.benchmarks.replay.Scale;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.Spec;

/** The command line of {@code ./benchmark}. */
@Command(
    name = "benchmark",
    subcommands = {
      CatalogSize.class,
      Choices.class,
      BackendMemory.class,
      Micro.class,
      Replay.class,
      Scale.class
    },
    sortOptions = false,
    description = {
      "Runs Rockpool and its peers on an embedded PostgreSQL, and reports to stdout and"
          + " target/benchmark.md. With no option it runs everything, in about 45 minutes, and"
          + " redraws "
          + Main.CHART
          + ". JVM options go in JAVA_OPTS.",
      "Exits with 1 if one of Rockpool's requests failed."
    })
public final class Main implements Callable<Integer> {
  static final String CHART = "docs/churn.svg";

  @Spec private @Nullable CommandSpec spec;

  @Option(
      names = {"-w", "--workloads"},
      split = ",",
      paramLabel = "REGEX",
      description =
          "Which workloads to run, by name or by kind: logins, single, schemas or rows. --list names them.")
  private List<String> workloads = new ArrayList<>();

  @Option(
      names = {"-m", "--mix"},
      paramLabel = "MIX",
      description = {
        "A workload of your own: "
            + Scenario.MIX_SYNTAX
            + ". WAY is connect, derived, datasource or jpa."
      })
  private List<String> mixes = new ArrayList<>();

  @Option(
      names = {"-c", "--contenders"},
      split = ",",
      paramLabel = "REGEX",
      description = "Who runs, such as rockpool,keyed-1,hikari-.*")
  private List<String> contenders = new ArrayList<>();

  @Option(
      names = {"-s", "--seconds"},
      description = "Measured seconds a round (${DEFAULT-VALUE}).")
  private double seconds = 2.5;

  @Option(names = "--warm-up", description = "Seconds before measuring (${DEFAULT-VALUE}).")
  private double warmUp = 3;

  @Option(
      names = {"-r", "--rounds"},
      description = "Rounds of the finalists (${DEFAULT-VALUE}).")
  private int rounds = 3;

  @Option(
      names = "--chart",
      arity = "0..1",
      fallbackValue = CHART,
      paramLabel = "FILE",
      description =
          "Draws the chart (to ${FALLBACK-VALUE}). Unless told otherwise, runs only the workloads on it.")
  private @Nullable Path chart;

  @Option(names = "--list", description = "Names the workloads and contenders.")
  private boolean list;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Shows this help.")
  boolean help;

  public static void main(String[] args) {
    Logger.getLogger("").setLevel(Level.WARNING); // HikariCP logs four lines per pool at INFO
    System.exit(new CommandLine(new Main()).execute(args));
  }

  @Override
  public Integer call() throws IOException, SQLException, InterruptedException {
    if (list) {
      Scenario.ALL.forEach(
          each ->
              System.out.printf(
                  "%-28s %-8s %s%n", each.name(), each.tenancy().label(), each.workload()));
      System.out.println();
      Entrant.ALL.forEach(each -> System.out.printf("%-19s %s%n", each.name(), each.label()));
      return 0;
    }
    CommandLine command = requireNonNull(spec).commandLine();
    List<Scenario> scenarios = new ArrayList<>();
    List<Entrant> entrants;
    Timing timing;
    try {
      if (!workloads.isEmpty()) {
        scenarios.addAll(
            select(Scenario.ALL, each -> List.of(each.name(), each.tenancy().label()), workloads));
      } else if (mixes.isEmpty()) {
        scenarios.addAll(chart == null ? Scenario.ALL : Scenario.CHARTED);
      }
      mixes.forEach(mix -> scenarios.add(Scenario.mix(mix)));
      entrants = select(Entrant.ALL, each -> List.of(each.name()), contenders);
      timing = new Timing(Scenario.millis(warmUp * 1e3), Scenario.millis(seconds * 1e3), rounds);
    } catch (IllegalArgumentException e) {
      throw new ParameterException(command, e.getMessage(), e);
    }
    boolean fullRun = command.getParseResult().matchedOptions().isEmpty();
    return run(scenarios, entrants, timing, fullRun ? Path.of(CHART) : chart);
  }

  private static int run(
      List<Scenario> scenarios, List<Entrant> entrants, Timing timing, @Nullable Path chart)
      throws IOException, SQLException, InterruptedException {
    try (Site site = Contest.siteFor(scenarios)) {
      List<Standing> standings = Contest.hold(site, scenarios, entrants, timing);
      String platform = Markdown.platform(site);
      Report.of(platform, timing, standings).publish("benchmark.md");
      if (chart != null) {
        Files.createDirectories(chart.toAbsolutePath().getParent());
        System.err.println("wrote " + Files.writeString(chart, Chart.draw(standings, platform)));
      }
      boolean failed =
          standings.stream()
              .flatMap(each -> each.rockpool().stream())
              .anyMatch(row -> row.failures() > 0);
      return failed ? 1 : 0;
    }
  }

  /** Everything, if there is no pattern. */
  private static <T> List<T> select(
      List<T> all, Function<T, List<String>> namesOf, List<String> patterns) {
    List<String> names = all.stream().map(namesOf).flatMap(List::stream).distinct().toList();
    for (String pattern : patterns) {
      if (names.stream().noneMatch(each -> each.matches(pattern))) {
        throw new IllegalArgumentException("'" + pattern + "' matches none of " + names);
      }
    }
    return all.stream()
        .filter(
            each ->
                patterns.isEmpty()
                    || patterns.stream()
                        .anyMatch(
                            pattern ->
                                namesOf.apply(each).stream()
                                    .anyMatch(name -> name.matches(pattern))))
        .toList();
  }
}
