package io.rockpool.benchmarks;

import static io.rockpool.benchmarks.Markdown.number;

import io.rockpool.benchmarks.contenders.Contender;
import io.rockpool.benchmarks.contenders.Entrant;
import io.rockpool.benchmarks.contenders.Target;
import io.rockpool.benchmarks.contenders.Tenancy;
import io.rockpool.benchmarks.contenders.Way;
import io.rockpool.testkit.Statistics;
import io.rockpool.testkit.Tenant;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * Times borrows and closes beside a small catalog and a huge one. Every round has new pools, so it
 * includes whatever a pool looks up in the catalog when it first meets a statement.
 */
@Command(
    name = "catalog",
    showDefaultValues = true,
    description = "Times borrow and close with a small catalog and a huge one, beside HikariCP.")
final class CatalogSize implements Callable<Integer> {

  private static final List<Request> REQUESTS =
      List.of(Request.LOOKUP, Request.VIEW, Request.HIBERNATE, Request.TRANSACTION);
  private static final int REQUESTS_PER_ROUND = 400;
  private static final int WARMING_ROUNDS = 15;
  private static final int BUDGET = 10;

  /** A time is no slower if it is within this factor and its figure's allowance for noise. */
  private static final double TOLERANCE = 1.25;

  @Option(names = "--tables", description = "Tables in the huge catalog.")
  private int tables = 50_000;

  @Option(
      names = {"-r", "--rounds"},
      description = "Rounds of " + REQUESTS_PER_ROUND + " requests.")
  private int rounds = 25;

  /** The microseconds that one round's requests spent in each step. */
  private record Round(
      DoubleSummaryStatistics borrow,
      DoubleSummaryStatistics close,
      DoubleSummaryStatistics whole) {}

  private record Figure(String name, ToDoubleFunction<Round> value, double allowanceMicros) {}

  /** One entrant's rounds on one catalog. */
  private record Series(Entrant entrant, Tenant login, List<Round> rounds) {
    Series(Entrant entrant, Tenant login) {
      this(entrant, login, new ArrayList<>());
    }

    double median(Figure figure) {
      return Statistics.median(rounds.stream().mapToDouble(figure.value).toArray());
    }
  }

  // The whole request is there because a pool could move its waiting into the next statement.
  private static final List<Figure> FIGURES =
      List.of(
          new Figure("mean borrow", round -> round.borrow.getAverage(), 5),
          new Figure("slowest borrow", round -> round.borrow.getMax(), 500),
          new Figure("mean close", round -> round.close.getAverage(), 5),
          new Figure("slowest close", round -> round.close.getMax(), 500),
          new Figure("mean request", round -> round.whole.getAverage(), 5),
          new Figure("slowest request", round -> round.whole.getMax(), 500));

  @Override
  public Integer call() throws IOException, SQLException, InterruptedException {
    try (Site site = new Site(1, 10 * BUDGET)) {
      measure(site, tables, WARMING_ROUNDS, rounds).publish("catalog.md");
    }
    return 0;
  }

  static Markdown measure(Site site, int tables, int warmingRounds, int rounds)
      throws SQLException, InterruptedException {
    Tenant small = site.tenants().get(0);
    Tenant huge = small.withDatabase(site.crowdedDatabase(tables));
    List<Series> all =
        List.of(
            new Series(Entrant.ROCKPOOL, small),
            new Series(Entrant.ROCKPOOL, huge),
            new Series(Entrant.ONE_HIKARI, small),
            new Series(Entrant.ONE_HIKARI, huge));
    for (int i = -warmingRounds; i < rounds; i++) {
      for (Series series : all) {
        Round round = round(series.entrant, series.login);
        if (i >= 0) {
          series.rounds.add(round);
        }
      }
    }
    List<List<String>> rows = new ArrayList<>();
    List<Verdict> verdicts = new ArrayList<>();
    for (Figure figure : FIGURES) {
      double[] times = all.stream().mapToDouble(series -> series.median(figure)).toArray();
      rows.add(
          Stream.concat(Stream.of(figure.name), Arrays.stream(times).mapToObj(Markdown::number))
              .toList());
      double limit =
          TOLERANCE * times[0] + figure.allowanceMicros + Math.max(0, times[3] - times[2]);
      String target =
          "%s within %sx and %s µs"
              .formatted(figure.name, TOLERANCE, Math.round(figure.allowanceMicros));
      verdicts.add(Verdict.atMost("catalog", target, times[1], limit, " µs"));
    }
    Markdown page = new Markdown();
    page.paragraph("# Borrow and close, by the size of the catalog");
    page.paragraph(Markdown.platform(site));
    page.paragraph(
        """
        Microseconds, as medians over %d rounds. In each, one caller sends %d lookups and write
        transactions through a new pool, after the request that logs in. The added tables are in
        schemas of %d, and each schema has namesakes of the tables that the requests use.
        The limits allow for noise, and for what the server adds to HikariCP's times too.
        """
            .formatted(rounds, REQUESTS_PER_ROUND, Tables.TABLES_PER_SCHEMA));
    String more = "With " + number(tables) + " more tables";
    page.table(List.of("Time", "Rockpool", more, "HikariCP", more), rows);
    Verdict.tabulate(verdicts, page);
    return page;
  }

  private static Round round(Entrant entrant, Tenant login)
      throws SQLException, InterruptedException {
    Target target = Target.of(login, Tenancy.SINGLE, 0);
    Round round =
        new Round(
            new DoubleSummaryStatistics(),
            new DoubleSummaryStatistics(),
            new DoubleSummaryStatistics());
    long[] work = new long[2]; // when the statements began and ended
    try (Contender contender = entrant.open(BUDGET, 1, Way.CONNECT, target)) {
      for (int i = 0; i <= REQUESTS_PER_ROUND; i++) {
        int item = i;
        long began = System.nanoTime();
        contender.serve(
            0,
            target,
            connection -> {
              work[0] = System.nanoTime();
              REQUESTS.get(item % REQUESTS.size()).run(connection, target, item);
              work[1] = System.nanoTime();
            });
        long ended = System.nanoTime();
        round.close.accept((ended - work[1]) / 1e3);
        if (i > 0) {
          round.borrow.accept((work[0] - began) / 1e3);
          round.whole.accept((ended - began) / 1e3);
        }
      }
    }
    return round;
  }
}
