package io.rockpool.benchmarks;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

import io.rockpool.benchmarks.contenders.Entrant;
import io.rockpool.benchmarks.contenders.Entrant.Kind;
import io.rockpool.benchmarks.contenders.PeerSettings;
import io.rockpool.benchmarks.contenders.Target;
import io.rockpool.benchmarks.contenders.Tenancy;
import io.rockpool.benchmarks.contenders.Way;
import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

class BenchmarkTest {
  private static final long MS = 1_000_000;
  private static final Entrant SMALL = new Entrant(Kind.KEYED, 1);
  private static final Entrant USUAL = new Entrant(Kind.HIKARI_LRU, 10);
  private static final Entrant HIKARI = Entrant.ONE_HIKARI;
  private static final Entrant GREEDY = new Entrant(Kind.AGROAL_CAFFEINE, 10);

  private static Site site;

  @BeforeAll
  static void start() throws SQLException {
    site = new Site(Site.DATABASES, 100);
  }

  @AfterAll
  static void stop() throws SQLException {
    site.close();
  }

  @Test
  void everyContenderAnswersRightlyAndLeavesNoSession() throws Exception {
    // More tenants and threads than budget, so that pools are evicted and callers queue.
    List<Scenario> scenarios =
        Stream.of("3,0,3,2", "1,0,3,2", "schemas:3,0,3,2", "rows:3,0,3,2")
            .map(Scenario::mix)
            .toList();
    for (Scenario scenario : scenarios) {
      for (Entrant entrant : Entrant.ALL) {
        if (scenario.workload().targets() == 1
            ? entrant.equals(Entrant.DRIVER)
            : scenario.admits(entrant)) {
          runBriefly(scenario, entrant);
        }
      }
    }
  }

  @Test
  void everyWayLeadsToTheTenantsOwnRows() throws Exception {
    for (Way way : Way.values()) {
      runBriefly(Scenario.mix("schemas:" + way.label() + ":3,0,3,2"), Entrant.ROCKPOOL);
    }
    runBriefly(Scenario.mix("rows:derived:3,0,3,2"), Entrant.ROCKPOOL);
    runBriefly(Scenario.mix("rows:jpa:3,0,3,2"), HIKARI);
  }

  private static void runBriefly(Scenario scenario, Entrant entrant) throws Exception {
    String what = entrant.name() + " on " + scenario.name();
    try (Field field = new Field(site, scenario)) {
      long before = site.logins();
      Load load = field.load(entrant);
      for (int tenant = 0; tenant < scenario.workload().targets(); tenant++) {
        load.request(0, tenant, tenant);
      }
      assertThat(site.logins() - before).as(what).isGreaterThanOrEqualTo(scenario.logins());
      assertThat(load.flatOut(Duration.ZERO, ofMillis(20), 1).failures()).as(what).isZero();
    }
  }

  @Test
  void anotherTenantsAnswerIsAFailure() throws SQLException {
    for (Tenancy tenancy : List.of(Tenancy.LOGINS, Tenancy.SCHEMAS, Tenancy.ROWS)) {
      Request request = tenancy.shared() ? Request.TENANT_LOOKUP : Request.LOOKUP;
      Target[] targets = new Target[2];
      for (int i = 0; i < targets.length; i++) {
        Tenant login = site.tenants().get(i);
        targets[i] =
            Target.of(
                tenancy.shared() ? login.withDatabase(site.sharedDatabase(tenancy, 3)) : login,
                tenancy,
                i);
      }
      try (Connection connection = PeerSettings.logIn(targets[0].url())) {
        request.run(connection, targets[0], 1);
        assertThatThrownBy(() -> request.run(connection, targets[1], 1))
            .hasMessageStartingWith("Wrong answer");
      }
    }
  }

  @Test
  void thePeersMakeNoMoreRoundTripsThanTheirJobTakes() throws Exception {
    assertThat(Field.roundTrips(site, named("local-tenant"), HIKARI)).isEqualTo(3);
    assertThat(Field.roundTrips(site, Scenario.mix("rows:3,0,3,2"), HIKARI)).isEqualTo(3);
    assertThat(Field.roundTrips(site, Scenario.mix("schemas:3,0,3,2"), HIKARI)).isEqualTo(2);
  }

  @Test
  void onlyTheFsyncWorkloadsWaitForTheDisk() throws Exception {
    String database = site.tenants().get(0).database();
    String state =
        "select current_setting('fsync') || relpersistence::text from pg_class where relname = 'sale'";

    runBriefly(named("transactions-fsync"), Entrant.ROCKPOOL);
    await().until(() -> site.server().value(String.class, database, state), "onp"::equals);
    runBriefly(named("inserts-1ms"), Entrant.ROCKPOOL);
    await().until(() -> site.server().value(String.class, database, state), "offu"::equals);
  }

  @Test
  void theCatalogIsAsLargeAsReported() throws Exception {
    assertThat(CatalogSize.measure(site, 100, 0, 1).toString())
        .contains("100 more tables")
        .doesNotContain("not measured");
    assertThat(
            site.server()
                .value(
                    Long.class,
                    site.crowdedDatabase(100),
                    "select count(*) from pg_tables where schemaname like 't%'"))
        .isEqualTo(100);
  }

  @Test
  void warmPoolsAreComparedRoundByRoundAgainstTheirOwnTarget() {
    List<Row> rows =
        List.of(row(Entrant.ROCKPOOL, 4, 1, 96, 192, 800), row(HIKARI, 4, 1, 100, 200, 150));
    List<Standing> standings =
        Stream.of("lookups", "local-tenant", "inserts-fsync", "rows-1000-1ms", "rows-1000-jpa")
            .map(name -> new Standing(named(name), 0, rows))
            .toList();

    assertThat(Targets.judge(standings))
        .filteredOn(verdict -> verdict.measured().equals("0.960x hikari-4"))
        .extracting(Verdict::subject, Verdict::target, Verdict::outcome)
        .containsExactly(
            tuple("lookups", "at least 0.97x the best peer", "**missed**"),
            tuple("local-tenant", "at least 0.95x the best peer", "met"),
            tuple("inserts-fsync", "at least 0.75x the best peer", "met"),
            tuple("rows-1000-1ms", "at least 1.5x the best peer", "**missed**"),
            tuple("rows-1000-1ms", "at least 2.5x the best peer (the aim)", "**missed**"),
            tuple("rows-1000-jpa", "at least 0.9x the best peer", "met"));
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aBackendsMemoryIsReadUntilItPassesTheCap() throws Exception {
    assertThat(BackendMemory.measure(site, 10, 1_000).toString())
        .containsPattern("\\| 10 +\\| [1-9][.\\d]+ +\\| [1-9]");
    assertThat(BackendMemory.measure(site, 10, 0).toString())
        .containsPattern("\\| 10 +\\| - +\\| - ")
        .contains("not measured");
  }

  @Test
  void aMistypedMixIsRefusedByName() {
    assertThatThrownBy(() -> Scenario.mix("schema:10,1,4,4"))
        .hasMessageContaining("[schemas, rows]");
    assertThatThrownBy(() -> Scenario.mix("rows:jdbc:10,1,4,4")).hasMessageContaining("datasource");
    assertThatThrownBy(() -> Scenario.mix("rows:10,1")).hasMessageContaining("threads,budget");
  }

  private static Scenario named(String name) {
    return Scenario.ALL.stream().filter(each -> each.name().equals(name)).findFirst().orElseThrow();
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
