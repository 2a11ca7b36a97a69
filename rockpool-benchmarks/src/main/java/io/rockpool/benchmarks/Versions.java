package io.rockpool.benchmarks;

import static io.rockpool.benchmarks.Markdown.number;
import static io.rockpool.benchmarks.Markdown.ratio;

import io.rockpool.benchmarks.Fork.Lap;
import io.rockpool.benchmarks.contenders.Entrant;
import io.rockpool.testkit.Statistics;
import io.rockpool.testkit.Tenant;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.ToDoubleFunction;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs this build of the core beside another, on one server and each in its own JVM. */
@Command(
    name = "versions",
    showDefaultValues = true,
    description = "Compares this build with another, both cold and compiled.")
final class Versions implements Callable<Integer> {
  private static final Duration COLD = Duration.ofSeconds(3);
  private static final Duration TURN = Duration.ofSeconds(1);

  @Parameters(paramLabel = "CORE", description = "The other rockpool-core: a jar, or its classes.")
  private Path other = Path.of("");

  @Option(
      names = {"-w", "--workloads"},
      split = ",",
      paramLabel = "NAME",
      description = "Which workloads to run.")
  private List<String> workloads = List.of("long-tail", "few-hot", "sweep", "overload");

  @Option(
      names = {"-c", "--contender"},
      description = "Rockpool's size, such as rockpool-4.")
  private String contender = "rockpool";

  @Option(names = "--cold", description = "Pairs of new JVMs for each workload.")
  private int coldRounds = 2;

  @Option(names = "--compile", description = "Seconds that each JVM runs before the rounds.")
  private double compileSeconds = 40;

  @Option(
      names = {"-r", "--rounds"},
      description = "Rounds of a second, on compiled code.")
  private int rounds = 7;

  private final List<List<String>> rows = new ArrayList<>();

  /** What this build and the other did in one round. */
  private record Pair(Lap ours, Lap theirs) {}

  private interface Turn {
    Lap take(boolean ours) throws IOException, SQLException;
  }

  @Override
  public Integer call() throws IOException, SQLException {
    if (!Files.exists(other)) {
      System.err.println("There is no " + other);
      return 2;
    }
    List<Scenario> scenarios = workloads.stream().map(Scenario::named).toList();
    Entrant entrant = Entrant.named(contender);
    try (Site site = Contest.siteFor(scenarios)) {
      for (Scenario scenario : coldRounds > 0 ? scenarios : List.<Scenario>of()) {
        cold(site, scenario, entrant);
      }
      if (rounds > 0) {
        compiled(site, scenarios, entrant);
      }
      Markdown page = new Markdown();
      page.paragraph("# This build beside another");
      page.paragraph(Markdown.platform(site));
      page.paragraph(
          """
          Cold is from %d to %d s after the first request of a new JVM. Compiled is after %s s more.
          Each cell has this build's median and then the other's. CPU is in microseconds a request.
          """
              .formatted(COLD.toSeconds(), 2 * COLD.toSeconds(), number(compileSeconds)));
      page.table(
          List.of(
              "Workload",
              "JVM",
              "Ratio",
              "Range",
              "Requests/s",
              "Callers' CPU",
              "Server's CPU",
              "Logins"),
          rows);
      page.publish("versions.md");
    }
    return 0;
  }

  private void cold(Site site, Scenario scenario, Entrant entrant)
      throws IOException, SQLException {
    List<Pair> pairs = new ArrayList<>();
    for (int round = 0; round < coldRounds; round++) {
      long seed = round;
      Turn turn =
          ours -> {
            try (Field field = new Field(site, scenario);
                Fork fork = new Fork(site, ours ? List.of() : List.of(other))) {
              fork.open(scenario, entrant, field.newLogins());
              fork.run(COLD, -1 - seed);
              return fork.run(COLD, seed);
            }
          };
      pairs.add(round(round, turn));
    }
    report(scenario, "cold", pairs);
  }

  private void compiled(Site site, List<Scenario> scenarios, Entrant entrant)
      throws IOException, SQLException {
    List<Field> fields = new ArrayList<>();
    try (Fork ours = new Fork(site, List.of());
        Fork theirs = new Fork(site, List.of(other))) {
      Duration warmUp = Scenario.millis(compileSeconds * 1e3);
      for (Scenario scenario : scenarios) {
        Field field = new Field(site, scenario);
        fields.add(field);
        List<Tenant> logins = field.newLogins();
        for (Fork fork : List.of(ours, theirs)) {
          fork.open(scenario, entrant, logins);
          fork.run(warmUp, -1);
        }
        warmUp = COLD;
        List<Pair> pairs = new ArrayList<>();
        for (int round = 0; round < rounds; round++) {
          long seed = round;
          Turn turn =
              isOurs -> {
                Fork fork = isOurs ? ours : theirs;
                // Connections that sat out the other's turn are validated, which is not measured.
                fork.run(TURN.dividedBy(5), -2 - seed);
                return fork.run(TURN, seed);
              };
          pairs.add(round(round, turn));
        }
        report(scenario, "compiled", pairs);
      }
    }
    for (Field field : fields) {
      field.close();
    }
  }

  /** The builds take turns at going first. */
  private static Pair round(int round, Turn turn) throws IOException, SQLException {
    boolean oursFirst = round % 2 == 0;
    Lap first = turn.take(oursFirst);
    Lap second = turn.take(!oursFirst);
    return oursFirst ? new Pair(first, second) : new Pair(second, first);
  }

  private void report(Scenario scenario, String jvm, List<Pair> pairs) {
    double[] ratios =
        pairs.stream().mapToDouble(it -> it.ours.rate() / it.theirs.rate()).sorted().toArray();
    List<String> row =
        List.of(
            scenario.name(),
            jvm,
            ratio(Statistics.median(ratios)),
            number(ratios[0]) + " to " + number(ratios[ratios.length - 1]),
            both(pairs, Lap::rate),
            both(pairs, Lap::callerMicros),
            both(pairs, Lap::serverMicros),
            both(pairs, Lap::loginsPerRequest));
    rows.add(row);
    System.err.println(String.join(" | ", row));
  }

  private static String both(List<Pair> pairs, ToDoubleFunction<Lap> figure) {
    return number(Statistics.median(pairs.stream().map(Pair::ours).mapToDouble(figure).toArray()))
        + " / "
        + number(Statistics.median(pairs.stream().map(Pair::theirs).mapToDouble(figure).toArray()));
  }
}
