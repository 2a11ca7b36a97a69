package io.rockpool.benchmarks;

import static io.rockpool.benchmarks.Scenario.named;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

import io.rockpool.benchmarks.app.JdbcShop;
import io.rockpool.benchmarks.app.Operation;
import io.rockpool.benchmarks.app.Visit;
import io.rockpool.benchmarks.contenders.Contender;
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
  static void stop() throws Exception {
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
    runBriefly(Scenario.mix("schemas:derived:3,0,3,2"), Entrant.ROCKPOOL);
    runBriefly(Scenario.mix("schemas:datasource:3,0,3,2"), Entrant.ROCKPOOL);
    runBriefly(Scenario.mix("rows:derived:3,0,3,2"), Entrant.ROCKPOOL);
  }

  @Test
  void theApplicationAnswersRightlyOnRockpoolAndOnAPeer() throws Exception {
    for (String kind : List.of("app-single", "app-rows", "app-schemas")) {
      runBriefly(Scenario.mix(kind + ":datasource:3,0,3,2"), Entrant.ROCKPOOL);
      runBriefly(Scenario.mix(kind + ":datasource:3,0,3,2"), HIKARI);
    }
    runBriefly(Scenario.mix("app-single:jpa:3,0,3,2"), Entrant.named("rockpool-2"));
    runBriefly(Scenario.mix("app-schemas:jpa:3,0,3,2"), Entrant.ROCKPOOL);
    runBriefly(Scenario.mix("app-rows:jpa:3,0,3,2"), Entrant.named("agroal-4"));
  }

  @Test
  void everyOperationOfTheApplicationFailsAsAnotherTenant() throws SQLException {
    for (String kind : List.of("app-rows", "app-schemas")) {
      Scenario scenario = Scenario.mix(kind + ":3,0,3,2");
      Tenant login = site.tenants().get(0).withDatabase(site.database(scenario));
      List<Target> targets = scenario.targets(List.of(login));
      try (Contender asFirst = Entrant.DRIVER.open(1, 1, Way.CONNECT, targets.get(0))) {
        for (Operation operation : Operation.values()) {
          try (Connection connection = PeerSettings.logIn(targets.get(0).url())) {
            JdbcShop.run(asFirst, connection, operation, new Visit(targets.get(0), 5));
            Visit other = new Visit(targets.get(1), 5);
            assertThatThrownBy(() -> JdbcShop.run(asFirst, connection, operation, other))
                .hasMessageFindingMatch("Wrong answer|violates (row-level|foreign key)");
          }
        }
      }
    }
  }

  @Test
  void aWrongAnswerFailsTheRunEvenInAWarmUp() throws SQLException {
    Scenario scenario = Scenario.mix("rows:2,0,1,2");
    site.server().execute(site.database(scenario), "alter table stock disable row level security");
    try (Field field = new Field(site, scenario)) {
      assertThatThrownBy(() -> field.load(HIKARI).flatOut(ofMillis(50), ofMillis(1), 1))
          .isInstanceOf(WrongAnswer.class);
    }
  }

  @Test
  void aForkedJvmRunsAWorkloadAndFailsOnABrokenOne() throws Exception {
    Scenario scenario = Scenario.mix("rows:3,0,3,2");
    try (Field field = new Field(site, scenario);
        Fork fork = new Fork(site, List.of())) {
      fork.open(scenario, HIKARI, field.newLogins());
      assertThat(fork.run(ofMillis(500), 1).rate()).isPositive();

      site.server().terminate(site.tenants().get(0));
      assertThatThrownBy(() -> fork.run(ofMillis(500), 1)).hasMessageContaining("has failed");
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aQuietServiceIsChargedWithItsOwnBackends() throws Exception {
    List<Scenario> rows = List.of(Scenario.mix("app-rows:3,0,1,1"));

    assertThat(QuietService.measure(site, rows, 20, ofMillis(400)).toString())
        .containsPattern("\\| hikari-4 +\\| [1-9][.,\\d]+ +\\| [1-9][.\\d]+x +\\| [.\\d]+ +\\| 1 ");
  }

  private static void runBriefly(Scenario scenario, Entrant entrant) throws Exception {
    String what = entrant.name() + " on " + scenario.name();
    try (Field field = new Field(site, scenario)) {
      long before = site.logins();
      Load load = field.load(entrant);
      for (int item = 0; item < Operation.USUAL.size(); item++) {
        load.request(0, item % scenario.workload().targets(), item);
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
                tenancy.shared()
                    ? login.withDatabase(site.database(Scenario.mix(tenancy.label() + ":3,0,3,2")))
                    : login,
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
    assertThat(Field.roundTrips(site, Scenario.mix("app-rows:3,0,3,2"), HIKARI)).isEqualTo(3.5);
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
  void warmPoolsAreComparedRoundByRoundAgainstTheirOwnTarget() {
    List<Row> rows =
        List.of(row(Entrant.ROCKPOOL, 4, 1, 96, 192, 800), row(HIKARI, 4, 1, 100, 200, 150));
    List<Standing> standings =
        Stream.of("lookups", "local-tenant", "inserts-fsync", "app-rows-jpa", "rows-10")
            .map(name -> new Standing(named(name), 0, rows))
            .toList();

    assertThat(Targets.judge(standings))
        .filteredOn(verdict -> verdict.measured().equals("0.960x hikari-4"))
        .extracting(Verdict::subject, Verdict::target, Verdict::outcome)
        .containsExactly(
            tuple("lookups", "at least 0.93x the best peer", "met"),
            tuple("local-tenant", "at least 0.95x the best peer", "met"),
            tuple("inserts-fsync", "at least 0.75x the best peer", "met"),
            tuple("app-rows-jpa", "at least 0.95x the best peer", "met"),
            tuple("app-rows-jpa", "at least 1.3x the best peer (the aim)", "**missed**"),
            tuple("rows-10", "at least 0.9x the best peer", "met"));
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

    Result result = first.result(2, 9, 0);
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
            named("long-tail"), // budget 80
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
  }

  @Test
  void theChartHasTheSizeThatWonTheScreeningAndTheDefault() {
    Row screened = row(Entrant.named("rockpool-8"), 8, 1, 900);
    Standing standing =
        new Standing(
            named("app-rows"),
            0,
            List.of(
                new Row(screened.entrant(), screened.runs(), true, Double.NaN),
                row(Entrant.named("rockpool-4"), 4, 1, 120),
                row(Entrant.ROCKPOOL, 16, 1, 80),
                row(HIKARI, 4, 1, 100)));

    assertThat(Chart.draw(List.of(standing), ""))
        .contains(">1.20x<", ">0.80x<")
        .doesNotContain("9.00x");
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
            .mapToObj(rate -> new Result(rate, 0, 1, p99, p99, Double.NaN, 0, peak, 0, 0))
            .toList();
    return new Row(entrant, runs, false, Double.NaN);
  }
}
