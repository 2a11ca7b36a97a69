package io.rockpool.benchmarks;

import static io.rockpool.benchmarks.Markdown.number;
import static io.rockpool.benchmarks.Markdown.ratio;

import io.rockpool.benchmarks.contenders.Tenancy;
import java.util.List;

/** The figures of one run, with the method and the verdicts. */
final class Report {
  private static final String METHOD =
      """
      Figures are medians over the rounds, failures their sum, and latencies in ms.
      New pools warm up for %d ms. Peers marked `screen` had one run of %d ms after %d ms,
      or a few turns on warm pools.
      Rockpool and the best rivals took turns: %d ms a round on new pools, or, where nothing
      need be evicted, %d ms a round on warm ones.
      "Lead" is Rockpool's throughput, at its best size if it had one, over that row's.
      On warm pools it is the median of the rounds' ratios, with its 95%% confidence interval.
      "Round trips" is how often a request of a lone caller waits for the server.
      "Worst tenant" is the highest mean latency of a tenant with at least %d requests.
      A request still waiting at the end counts with its wait so far, in "max" too.
      Logins per request and peak connections (sampled every %d ms) are the server's counts.
      CPU is in microseconds a request: that of the callers' threads, and of the whole server.
      A peer whose peak is over %sx the budget is marked `over`, and is no rival.
      """;

  private static final List<String> COLUMNS =
      List.of(
          "Contender",
          "Requests/s",
          "Range",
          "Lead",
          "Failed",
          "p50",
          "p99",
          "Max",
          "Worst tenant",
          "Logins",
          "Round trips",
          "Peak",
          "Callers' CPU",
          "Server's CPU",
          "Rounds");

  private Report() {}

  static Markdown of(String platform, Timing timing, List<Standing> standings) {
    Markdown page = new Markdown();
    page.paragraph("# Rockpool beside its peers");
    page.paragraph(platform);
    page.paragraph(
        METHOD.formatted(
            timing.warmUp().toMillis(),
            timing.screen().toMillis(),
            timing.shortWarmUp().toMillis(),
            timing.window().toMillis(),
            timing.steadyWindow().toMillis(),
            Tally.HANDFUL,
            Site.SAMPLE_INTERVAL.toMillis(),
            Standing.TOLERANCE));
    page.table(
        List.of("Workload", "Best peer", "Requests/s", "Rockpool", "Lead", "With its defaults"),
        standings.stream().map(Report::summary).toList());
    for (Standing standing : standings) {
      page.paragraph("## " + standing.scenario().name());
      page.paragraph(describe(standing));
      page.table(COLUMNS, standing.rows().stream().map(row -> cells(standing, row)).toList());
    }
    List<Targets.Mean> means = Targets.means(standings);
    if (!means.isEmpty()) {
      page.paragraph("## Geometric mean over the first five");
      page.table(
          List.of("Peer", "Lead", "Workloads over budget"),
          means.stream()
              .map(mean -> List.of(mean.peer().name(), ratio(mean.lead()), "" + mean.overBudget()))
              .toList());
    }
    Verdict.tabulate(Targets.judge(standings), page);
    return page;
  }

  static List<String> summary(Standing standing) {
    return List.of(
        standing.scenario().name(),
        standing.best().map(row -> row.entrant().name()).orElse("-"),
        standing.best().map(row -> number(row.rate())).orElse("-"),
        standing.rockpool().map(row -> row.entrant().name()).orElse("-"),
        standing.best().map(row -> lead(standing, row)).orElse("-"),
        standing.byDefault().map(row -> ratio(standing.leadOverBest(row))).orElse("-"));
  }

  private static String describe(Standing standing) {
    Scenario scenario = standing.scenario();
    String text = scenario.workload() + ". A request is " + scenario.request().description();
    text +=
        scenario.tenancy() == Tenancy.LOGINS
            ? "."
            : ", through " + scenario.way().description() + ".";
    if (scenario.pooled()) {
      text +=
          " PgBouncer is in transaction mode, and no contender prepares statements on the server.";
    }
    if (scenario.durable()) {
      text += " Commits wait for fsync.";
    }
    if (!scenario.delay().isZero()) {
      text += " A relay adds %s ms to each round trip.".formatted(scenario.delay().toNanos() / 1e6);
    }
    if (scenario.paced()) {
      text +=
          " %s requests are due each second, %d%% of the best rival's capacity, and latency counts from then."
              .formatted(number(standing.arrivalRate()), Math.round(100 * Contest.UTILIZATION));
    }
    return text;
  }

  private static String lead(Standing standing, Row row) {
    Row ours = standing.rockpool().orElse(null);
    if (ours == null || standing.scenario().paced()) {
      return "-";
    }
    double[] leads = standing.leadsByRound(ours, row);
    // The number of rounds below the true median is binomial, whatever their distribution.
    int outside = (int) Math.floor((leads.length - 1 - 1.96 * Math.sqrt(leads.length)) / 2);
    String lead = ratio(standing.lead(row));
    return outside < 0 || row.equals(ours)
        ? lead
        : "%s (%s to %s)"
            .formatted(lead, number(leads[outside]), number(leads[leads.length - 1 - outside]));
  }

  private static List<String> cells(Standing standing, Row row) {
    return List.of(
        row.entrant().name(),
        number(row.rate()),
        row.runs().size() == 1
            ? "-"
            : number(row.lowest(Result::rate)) + " to " + number(row.highest(Result::rate)),
        lead(standing, row),
        Long.toString(row.failures()),
        number(row.median(Result::p50Millis)),
        number(row.median(Result::p99Millis)),
        number(row.median(Result::maxMillis)),
        number(row.median(Result::worstTenantMillis)),
        number(row.median(Result::loginsPerRequest)),
        number(row.roundTrips()),
        Math.round(row.median(Result::peak)) + (standing.overBudget(row) ? " over" : ""),
        number(row.median(Result::callerMicros)),
        number(row.median(Result::serverMicros)),
        row.screened() ? "screen" : Integer.toString(row.runs().size()));
  }
}
