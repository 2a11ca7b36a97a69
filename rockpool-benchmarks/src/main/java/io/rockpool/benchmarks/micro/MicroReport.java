package io.rockpool.benchmarks.micro;

import static io.rockpool.benchmarks.Markdown.number;
import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.joining;

import io.rockpool.benchmarks.Markdown;
import io.rockpool.benchmarks.Verdict;
import java.util.List;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.util.Statistics;

/** JMH's results, with each of Rockpool's ways as a ratio to the others' on the same job. */
final class MicroReport {
  private record Score(String job, int threads, String way, Statistics rates) {
    static Score of(RunResult result) {
      BenchmarkParams run = result.getParams();
      String name = run.getBenchmark().substring(Micro.class.getPackageName().length() + 1);
      int dot = name.lastIndexOf('.');
      String parameters =
          run.getParamsKeys().stream()
              .map(key -> ", " + run.getParam(key) + " " + key)
              .collect(joining());
      return new Score(
          name.substring(0, dot) + parameters,
          run.getThreads(),
          name.substring(dot + 1),
          result.getPrimaryResult().getStatistics());
    }

    double rate() {
      return rates.getPercentile(50);
    }

    boolean isBaselineOf(Score ours) {
      return ours.way.startsWith("rockpool")
          && !way.startsWith("rockpool")
          && job.equals(ours.job)
          && threads == ours.threads;
    }
  }

  private MicroReport() {}

  static Markdown of(String platform, List<RunResult> results) {
    List<Score> scores =
        results.stream()
            .map(Score::of)
            .sorted(comparing(Score::job).thenComparing(Score::threads))
            .toList();
    Markdown page = new Markdown();
    page.paragraph("# Microbenchmarks");
    page.paragraph(platform + " Figures are the median iteration, for all threads together.");
    page.table(
        List.of("Job", "Threads", "Way", "Operations/s", "Range", "Ratio"),
        scores.stream().map(score -> cells(score, scores)).toList());
    List<Verdict> verdicts =
        scores.stream()
            .filter(ours -> ours.job.startsWith("Borrow") && ours.way.equals("rockpool"))
            .flatMap(
                ours ->
                    scores.stream()
                        .filter(peer -> peer.isBaselineOf(ours))
                        .map(peer -> judge(ours, peer)))
            .toList();
    Verdict.tabulate(verdicts, page);
    return page;
  }

  private static List<String> cells(Score score, List<Score> scores) {
    return List.of(
        score.job,
        Integer.toString(score.threads),
        score.way,
        number(score.rate()),
        number(score.rates.getMin()) + " to " + number(score.rates.getMax()),
        scores.stream()
            .filter(other -> other.isBaselineOf(score))
            .map(other -> Markdown.ratio(score.rate() / other.rate()) + " " + other.way)
            .collect(joining(", ")));
  }

  private static Verdict judge(Score ours, Score peer) {
    boolean hikari = peer.way.equals("hikari");
    return Verdict.atLeast(
        ours.job + ", " + ours.threads + (ours.threads == 1 ? " thread" : " threads"),
        hikari ? 1 : 2,
        hikari ? "HikariCP in Caffeine" : "Agroal in Caffeine (an aim)",
        ours.rate() / peer.rate(),
        peer.way);
  }
}
