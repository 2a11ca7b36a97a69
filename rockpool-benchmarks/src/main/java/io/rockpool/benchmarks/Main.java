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
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Stream;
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
      QuietService.class,
      FirstMinute.class,
      Versions.class,
      Choices.class,
      BackendMemory.class,
      Micro.class,
      Replay.class,
      Scale.class
    },
    sortOptions = false,
    description = {
      "Runs Rockpool and its peers on an embedded PostgreSQL, and reports to stdout and"
          + " target/benchmark.md. With no option it runs the ordinary application, and"
          + " redraws "
          + Main.CHART
          + ". JVM options go in JAVA_OPTS.",
      "Fails if any answer is wrong, or one of Rockpool's requests fails."
    })
public final class Main implements Callable<Integer> {
  static final String CHART = "docs/speed.svg";

  private static final Timing QUICK_TIMING =
      new Timing(Duration.ofSeconds(1), Duration.ofSeconds(3), 3);

  @Spec private @Nullable CommandSpec spec;

  @Option(
      names = {"-w", "--workloads"},
      split = ",",
      paramLabel = "REGEX",
      description =
          "Which workloads to run, such as app-rows,schemas-1000 or logins. --list names them.")
  private List<String> workloads = new ArrayList<>();

  @Option(
      names = {"-m", "--mix"},
      paramLabel = "MIX",
      description = {
        "A workload of your own: "
            + Scenario.MIX_SYNTAX
            + ". KIND is schemas or rows for bare lookups, and app-single, app-rows or app-schemas for"
            + " the ordinary application. WAY is connect, datasource, derived (lookups) or jpa (the"
            + " application)."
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
      description = "Draws the chart (to ${FALLBACK-VALUE}).")
  private @Nullable Path chart;

  @Option(
      names = {"-q", "--quick"},
      description = "For tuning: about 15 s for a workload, beside one peer of size 4.")
  private boolean quick;

  @Option(names = "--list", description = "Names the workloads and contenders.")
  private boolean list;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Shows this help.")
  boolean help;

  public static void main(String[] args) {
    quietLogs();
    System.exit(new CommandLine(new Main()).execute(args));
  }

  /** HikariCP logs four lines for each pool at INFO. */
  static void quietLogs() {
    Logger.getLogger("").setLevel(Level.WARNING);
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
        scenarios.addAll(quick ? List.of(Scenario.named("app-rows")) : Scenario.CHARTED);
      }
      mixes.forEach(mix -> scenarios.add(Scenario.mix(mix)));
      entrants =
          quick && contenders.isEmpty()
              ? quickEntrants(scenarios.get(0))
              : select(Entrant.ALL, each -> List.of(each.name()), contenders);
      timing =
          quick
              ? QUICK_TIMING
              : new Timing(Scenario.millis(warmUp * 1e3), Scenario.millis(seconds * 1e3), rounds);
    } catch (IllegalArgumentException e) {
      throw new ParameterException(command, e.getMessage(), e);
    }
    boolean fullRun = command.getParseResult().matchedOptions().isEmpty();
    return run(scenarios, entrants, timing, fullRun ? Path.of(CHART) : chart);
  }

  private static List<Entrant> quickEntrants(Scenario scenario) {
    return Stream.of(List.of("rockpool-4", "rockpool"), List.of("agroal-4", "hikari-4", "keyed-1"))
        .flatMap(names -> names.stream().map(Entrant::named).filter(scenario::admits).limit(1))
        .toList();
  }

  private static int run(
      List<Scenario> scenarios, List<Entrant> entrants, Timing timing, @Nullable Path chart)
      throws IOException, SQLException, InterruptedException {
    try (Site site = Contest.siteFor(scenarios)) {
      String platform = Markdown.platform(site);
      List<Standing> standings =
          Contest.hold(
              site,
              scenarios,
              entrants,
              timing,
              soFar -> {
                System.err.println(
                    "  " + String.join(" | ", Report.summary(soFar.get(soFar.size() - 1))));
                Report.of(platform, timing, soFar).save("benchmark.md");
              });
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

  /** In the order of the patterns, or everything if there is none. */
  private static <T> List<T> select(
      List<T> all, Function<T, List<String>> namesOf, List<String> patterns) {
    List<String> names = all.stream().map(namesOf).flatMap(List::stream).distinct().toList();
    for (String pattern : patterns) {
      if (names.stream().noneMatch(each -> each.matches(pattern))) {
        throw new IllegalArgumentException("'" + pattern + "' matches none of " + names);
      }
    }
    return (patterns.isEmpty() ? Stream.of(".*") : patterns.stream())
        .flatMap(
            pattern ->
                all.stream()
                    .filter(
                        each -> namesOf.apply(each).stream().anyMatch(it -> it.matches(pattern))))
        .distinct()
        .toList();
  }
}
