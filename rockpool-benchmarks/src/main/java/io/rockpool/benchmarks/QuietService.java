package io.rockpool.benchmarks;

import static io.rockpool.benchmarks.Markdown.number;
import static io.rockpool.benchmarks.Markdown.ratio;

import io.rockpool.benchmarks.contenders.Entrant;
import io.rockpool.testkit.Tenant;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * What a service with little traffic costs its server. The load is so light that all contenders run
 * at once, each as a role of its own, whose backends' CPU time is read from {@code /proc}.
 */
@Command(
    name = "quiet",
    showDefaultValues = true,
    description = "Measures the server's CPU for a service with few requests. For Linux.")
final class QuietService implements Callable<Integer> {
  private static final List<Entrant> ENTRANTS =
      List.of(Entrant.ROCKPOOL, Entrant.ONE_HIKARI, Entrant.named("agroal-4"));

  /** The warm-up runs this many times faster, and so stands for a service that is not new. */
  private static final int WARM_UP_SPEED = 5;

  private static final int THREADS = 4;
  private static final Duration READ_EVERY = Duration.ofMillis(250);

  @Option(
      names = {"-w", "--workloads"},
      split = ",",
      paramLabel = "NAME",
      description = "Which workloads to run.")
  private List<String> workloads = List.of("app-single", "app-rows", "app-schemas");

  @Option(names = "--rate", description = "Requests a second.")
  private double rate = 40;

  @Option(
      names = {"-s", "--seconds"},
      description = "Measured seconds, after half as long a warm-up.")
  private double seconds = 25;

  /** One contender on one workload, and its backends' CPU time in the measured window. */
  private static final class Runner {
    final Scenario scenario;
    final Entrant entrant;
    final Tenant login;
    final Load load;
    final Map<Integer, Double> before = new HashMap<>();
    final Map<Integer, Double> latest = new HashMap<>();

    Runner(Scenario scenario, Entrant entrant, Tenant login) throws SQLException {
      this.scenario = scenario;
      this.entrant = entrant;
      this.login = login;
      load = new Load(scenario.withThreads(THREADS), entrant, List.of(login), () -> Watch.NONE);
    }

    /** Is called again and again, so that a backend that exits still counts. */
    void read(Site site, Map<Integer, Double> into) {
      for (int pid : site.server().pids(login)) {
        double nanos = ServerCpu.nanos(pid);
        if (Double.isFinite(nanos)) {
          into.put(pid, nanos);
        }
      }
    }

    double cpuNanos() {
      return latest.entrySet().stream()
          .mapToDouble(each -> each.getValue() - before.getOrDefault(each.getKey(), 0.0))
          .sum();
    }
  }

  @Override
  public Integer call() throws IOException, SQLException, InterruptedException, ExecutionException {
    List<Scenario> scenarios = workloads.stream().map(Scenario::named).toList();
    try (Site site = new Site(scenarios.size() * ENTRANTS.size(), 400)) {
      measure(site, scenarios, rate, Scenario.millis(seconds * 1e3)).publish("quiet.md");
    }
    return 0;
  }

  static Markdown measure(Site site, List<Scenario> scenarios, double rate, Duration window)
      throws SQLException, InterruptedException, ExecutionException {
    List<Runner> runners = new ArrayList<>();
    for (Scenario scenario : scenarios) {
      for (Entrant entrant : ENTRANTS) {
        Tenant login = site.tenants().get(runners.size()).withDatabase(site.database(scenario));
        runners.add(new Runner(scenario, entrant, login));
      }
    }
    ExecutorService threads = Executors.newCachedThreadPool();
    try {
      for (Future<Result> warmUp :
          start(threads, runners, WARM_UP_SPEED * rate, window.dividedBy(2), -1)) {
        warmUp.get();
      }
      runners.forEach(runner -> runner.read(site, runner.before));
      List<Future<Result>> runs = start(threads, runners, rate, window, 1);
      boolean done;
      do {
        Thread.sleep(READ_EVERY.toMillis());
        done = runs.stream().allMatch(Future::isDone);
        runners.forEach(runner -> runner.read(site, runner.latest));
      } while (!done);
      return report(site, runners, runs, rate, window);
    } finally {
      threads.shutdownNow();
      for (Runner runner : runners) {
        runner.load.close();
      }
    }
  }

  /** Spreads the starts over one gap between requests, so that no two always meet. */
  private static List<Future<Result>> start(
      ExecutorService threads, List<Runner> runners, double rate, Duration length, long seed) {
    List<Future<Result>> runs = new ArrayList<>();
    for (Runner runner : runners) {
      runs.add(threads.submit(() -> runner.load.paced(rate, Duration.ZERO, length, seed)));
      Load.parkUntil(System.nanoTime() + (long) (1e9 / rate / runners.size()));
    }
    return runs;
  }

  private static Markdown report(
      Site site, List<Runner> runners, List<Future<Result>> runs, double rate, Duration window)
      throws InterruptedException, ExecutionException {
    List<List<String>> rows = new ArrayList<>();
    for (Runner runner : runners) {
      Result result = runs.get(rows.size()).get();
      double cheapestPeer =
          runners.stream()
              .filter(other -> other.scenario.equals(runner.scenario) && other.entrant.isPeer())
              .mapToDouble(Runner::cpuNanos)
              .min()
              .orElseThrow();
      rows.add(
          List.of(
              runner.scenario.name(),
              runner.entrant.name(),
              number(runner.cpuNanos() / (result.rate() * window.toNanos() / 1e6)),
              ratio(runner.cpuNanos() / cheapestPeer),
              number(result.p50Millis()),
              Integer.toString(runner.latest.size())));
    }
    Markdown page = new Markdown();
    page.paragraph("# A quiet service of " + Math.round(rate) + " requests a second");
    page.paragraph(Markdown.platform(site));
    page.paragraph("The backends' CPU time is in microseconds a request, so less is better.");
    page.table(
        List.of(
            "Workload", "Contender", "Server's CPU", "Over the cheapest peer", "p50", "Backends"),
        rows);
    return page;
  }
}
