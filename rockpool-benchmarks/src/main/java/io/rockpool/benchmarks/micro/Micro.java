package io.rockpool.benchmarks.micro;

import io.rockpool.benchmarks.Markdown;
import io.rockpool.benchmarks.Site;
import io.rockpool.testkit.Tenant;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.format.OutputFormatFactory;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command line of {@code ./benchmark micro}. One server serves all of JMH's forks. */
@Command(
    name = "micro",
    sortOptions = false,
    description =
        "Runs the JMH benchmarks, in about 8 minutes, and reports to stdout and target/micro.md.")
public final class Micro implements Callable<Integer> {
  private static final String URLS_FILE = "rockpool.benchmarks.urls";

  @Parameters(
      arity = "0..1",
      paramLabel = "REGEX",
      description = "Which to run, such as OneUrl or 'Borrow.*(hikari|rockpool)$'.")
  private String include = ".";

  @Option(
      names = {"-t", "--threads"},
      split = ",",
      description = "Thread counts (1,8).")
  private List<Integer> threads = List.of(1, 8);

  @Option(
      names = {"-s", "--seconds"},
      description = "Seconds an iteration (${DEFAULT-VALUE}).")
  private double seconds = 0.35;

  @Option(
      names = {"-i", "--iterations"},
      description = "Measured iterations, after three times as many to warm up (${DEFAULT-VALUE}).")
  private int iterations = 4;

  @Option(
      names = {"-f", "--forks"},
      description = "JVMs a benchmark (${DEFAULT-VALUE}).")
  private int forks = 1;

  @Option(
      names = "--profiler",
      description = "A JMH profiler, such as gc, stack or jfr:dir=target/jfr.")
  private List<String> profilers = new ArrayList<>();

  /** In a fork: the JDBC URLs of the first tenants. */
  static List<String> urls(int count) {
    try {
      return Files.readAllLines(Path.of(System.getProperty(URLS_FILE))).subList(0, count);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public Integer call() throws IOException, SQLException, RunnerException {
    Path urls = Files.createTempFile("rockpool-urls", ".txt");
    try (Site site = new Site(Stats.MOST_POOLS, 2 * Registry.BUDGET)) {
      Files.write(urls, site.tenants().stream().map(Tenant::jdbcUrl).toList());
      System.setProperty(URLS_FILE, urls.toString()); // for --forks 0
      List<RunResult> results = new ArrayList<>();
      for (int count : threads) {
        var options = options().threads(count).jvmArgsAppend("-D" + URLS_FILE + "=" + urls).build();
        var progress = OutputFormatFactory.createFormatInstance(System.err, VerboseMode.NORMAL);
        results.addAll(new Runner(options, progress).run());
      }
      MicroReport.of(Markdown.platform(site), results).publish("micro.md");
    } finally {
      Files.delete(urls);
    }
    return 0;
  }

  private ChainedOptionsBuilder options() {
    TimeValue length = TimeValue.milliseconds(Math.round(seconds * 1e3));
    ChainedOptionsBuilder options =
        new OptionsBuilder()
            .include(include)
            .forks(forks)
            .warmupIterations(3 * iterations) // with 8 threads, the compiler gets little time
            .warmupTime(length)
            .measurementIterations(iterations)
            .measurementTime(length)
            .shouldFailOnError(true);
    for (String profiler : profilers) {
      String[] parts = profiler.split(":", 2);
      options.addProfiler(parts[0], parts.length == 2 ? parts[1] : "");
    }
    return options;
  }
}
