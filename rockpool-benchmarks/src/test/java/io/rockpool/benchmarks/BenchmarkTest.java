package io.rockpool.benchmarks;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;

import io.rockpool.benchmarks.contenders.Contender;
import io.rockpool.benchmarks.contenders.Entrant;
import io.rockpool.benchmarks.contenders.Entrant.Kind;
import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BenchmarkTest {
  private static final long MS = 1_000_000;
  private static final Entrant SMALL = new Entrant(Kind.KEYED, 1);
  private static final Entrant USUAL = new Entrant(Kind.HIKARI_LRU, 10);
  private static final Entrant GREEDY = new Entrant(Kind.AGROAL_CAFFEINE, 10);

  @Test
  void everyContenderAnswersRightlyAndLeavesNoSession() throws Exception {
    try (Site site = new Site(3, 100)) {
      for (Entrant entrant : Entrant.ALL) {
        // More tenants and threads than budget, so that pools are evicted and callers queue.
        int tenants = entrant.equals(Entrant.DRIVER) ? 1 : 3;
        Scenario scenario = Scenario.of("test", Workload.of(tenants, 0, 3, 2));
        try (Contender contender = entrant.open(2, 3)) {
          Load load = new Load(site, scenario, contender, site.tenants().subList(0, tenants));
          long before = site.logins();
          for (int tenant = 0; tenant < tenants; tenant++) {
            load.request(0, tenant, tenant);
          }
          assertThat(site.logins() - before).as(entrant.name()).isGreaterThanOrEqualTo(tenants);
          Result result = load.flatOut(Duration.ZERO, ofMillis(20), 1);
          assertThat(result.failures()).as(entrant.name()).isZero();
        }
        site.awaitEmpty();
      }
      Tenant tenant = site.tenants().get(0);
      try (Connection others = site.tenants().get(1).open()) {
        assertThatThrownBy(() -> Request.LOOKUP.run(others, tenant, 1))
            .hasMessageStartingWith("Wrong answer");
      }
    }
  }

  @Test
  void aTallyCountsTheWindowAndThoseStillWaitingAtItsEnd() {
    Tally first = new Tally(3, 1_000 * MS, 3_000 * MS);
    Tally second = new Tally(3, 1_000 * MS, 3_000 * MS);
    first.record(0, 0, 900 * MS, null); // warm-up
    first.record(0, 0, 900 * MS, new SQLException());
    for (int i = 0; i < 4; i++) {
      first.record(0, 1_000 * MS, 1_001 * MS, null);
      second.record(1, 1_000 * MS, 1_002 * MS, null);
    }
    first.record(1, 2_958 * MS, 5_000 * MS, null); // waited 42 ms by the end
    second.record(2, 500 * MS, 3_100 * MS, new InterruptedException()); // never served
    first.add(second);

    Result result = first.result(2, 9);
    assertThat(result.rate()).isEqualTo(4);
    assertThat(result.failures()).isEqualTo(1);
    assertThat(result.p50Millis()).isEqualTo(2);
    assertThat(result.maxMillis()).isCloseTo(2_500, within(3.0));
    assertThat(result.worstTenantMillis()).isEqualTo((4 * 2 + 42) / 5.0);
    assertThat(result.loginsPerRequest()).isEqualTo(0.25);
  }

  @Test
  void targetsAreJudgedOnMediansAgainstPeersThatKeptTheBudget() {
    Standing standing =
        new Standing(
            Scenario.ALL.get(0), // budget 80
            0,
            List.of(
                row(Entrant.ROCKPOOL, 80, 6, 100, 1_500, 9_000),
                row(SMALL, 100, 5, 900, 1_100),
                row(USUAL, 80, 7, 800),
                row(GREEDY, 101, 7, 5_000)));

    assertThat(Targets.judge(List.of(standing)))
        .extracting(Verdict::target, Verdict::outcome, Verdict::measured)
        .contains(
            tuple("at least 1.4x the best peer", "met", "1.50x keyed-1"),
            tuple("at least 2x every peer at size 10", "**missed**", "1.88x hikari-lru-10"),
            tuple("p99 no worse than the fastest peer's", "**missed**", "6.00 against 5.00 ms"),
            tuple(
                "worst tenant no worse than the fastest peer's", "not measured", "- against - ms"),
            tuple("within the budget in every round", "met", "80.0 against 80.0"));
    assertThat(Report.of("", new Timing(ofMillis(1), ofMillis(1), 1), List.of(standing)).toString())
        .containsPattern("agroal-caffeine-10 .* 5,000 .* 0.300x .* 101 over");
    assertThat(Chart.draw(List.of(standing), "")).contains("1,500 (1.50x the best peer)");
  }

  @Test
  void theGeometricMeanNeedsAllFiveWorkloads() {
    List<Standing> five = new ArrayList<>();
    double[] rates = {100, 200, 400, 800, 1_600};
    for (int i = 0; i < rates.length; i++) {
      List<Row> rows =
          List.of(
              row(Entrant.ROCKPOOL, 20, 1, rates[i]),
              row(SMALL, 20, 1, 100),
              row(GREEDY, i == 0 ? 500 : 20, 1, 400));
      five.add(new Standing(Scenario.HEADLINE.get(i), 0, rows));
    }

    assertThat(Targets.means(five.subList(0, 4))).isEmpty();
    assertThat(Targets.judge(five))
        .filteredOn(verdict -> verdict.subject().equals("first five"))
        .extracting(Verdict::outcome, Verdict::measured)
        .containsExactly(
            tuple("met", "4.00x keyed-1"), tuple("**missed**", "1.00x agroal-caffeine-10"));
  }

  @Test
  void choosersRepeatSweepAndShift() {
    Workload workload = Workload.of(100, 1, 4, 8).withSweepers(1).withShift(ofMillis(1));
    int[] early = draw(workload.chooser(1, 7), 0);

    assertThat(draw(workload.chooser(0, 7), 0)).startsWith(100, 101, 102);
    assertThat(draw(workload.chooser(1, 7), 0)).isEqualTo(early);
    assertThat(draw(workload.chooser(2, 7), 0)).isNotEqualTo(early);
    assertThat(draw(workload.chooser(1, 7), MS))
        .isEqualTo(Arrays.stream(early).map(tenant -> (tenant + 38) % 100).toArray());
  }

  private static int[] draw(Workload.Chooser chooser, long elapsedNanos) {
    return IntStream.range(0, 20).map(i -> chooser.next(elapsedNanos)).toArray();
  }

  private static Row row(Entrant entrant, int peak, double p99, double... rates) {
    List<Result> runs =
        Arrays.stream(rates)
            .mapToObj(rate -> new Result(rate, 0, 1, p99, p99, Double.NaN, 0, peak))
            .toList();
    return new Row(entrant, runs, false, Double.NaN);
  }
}
