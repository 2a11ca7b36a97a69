package io.rockpool.demo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.SessionSampler;
import io.rockpool.testkit.Tenant;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DemoTest {
  private final PostgresServer server = PostgresServer.shared();
  private final ByteArrayOutputStream printed = new ByteArrayOutputStream();
  private final PrintStream out = new PrintStream(printed, true, UTF_8);

  @Test
  void trafficEvictsPoolsAndKeepsEveryBound() throws Exception {
    int exit =
        demoUntil(
            "and [1-9][\\d,]* pools evicted",
            "--tenants=40 --clients=4 --max-pools=6 --max-connections=5");
    assertThat(output())
        .containsPattern("Most pools at once +6 +6 +ok")
        .containsPattern("Most sessions on a server +[1-5] +5 +ok")
        .contains("40 tenants: 5 in a database, 18 in a schema, 17 in rows")
        .containsPattern(
            "own answer: [1-5] in a database, [1-9]\\d? in a schema, [1-9]\\d? in rows")
        .contains("PASSED");
    assertThat(exit).isZero();
  }

  @Test
  void failedRequestsMakeTheExitCodeNonZero() throws Exception {
    assertThat(demoUntil("HTTP 503", "--tenants=3 --max-pools=1")).isOne();
    assertThat(output()).contains("53400", "FAILED: Failed requests");
  }

  @Test
  void aBrokenBoundAndAnotherTenantsAnswerFailTheRun() throws Exception {
    Tenant tenant = server.newTenant();
    var mixedUp = new Tenants.Entry("1", "in rows", tenant.url(), "another tenant's answer");
    try (Connection outsideTheRegistry = tenant.open();
        Tenants tenants =
            new Tenants(
                List.of(mixedUp),
                OwnTenants.QUERY,
                PoolRegistry.builder(),
                List.of(server.sample(Duration.ofMillis(20), tenant)),
                SessionSampler::peakPerRole,
                () -> {})) {
      Options options = Options.parse("--seconds=1", "--clients=1", "--max-connections=1");
      assertThat(Demo.run(options, tenants, out)).isFalse();
      assertThat(outsideTheRegistry.isValid(5)).isTrue();
    }
    assertThat(output())
        .containsPattern("Most sessions on a server +2 +1 +FAILED")
        .containsPattern("Most sessions of one tenant +2 +1 +FAILED")
        .containsPattern("Answers from the wrong tenant +[1-9][\\d,]* +0 +FAILED");
  }

  @Test
  void aFullRegistryAnswers503UntilAPoolIsFreeAndNamesStayText() throws Exception {
    Tenant holder = server.newTenant();
    Tenant other = server.newTenant();
    try (PoolRegistry pools = PoolRegistry.builder().maxPools(1).build();
        Service service = new Service(pools, Map.of("1", other.url()), OwnTenants.QUERY, 0, 2)) {
      Database held = pools.connect(holder.url());
      assertThat(get(service, "1").statusCode()).isEqualTo(503);
      held.close();
      assertThat(get(service, "1").body()).contains("role " + other.user());
      HttpResponse<String> unknown = get(service, "%3Cb%3E'%0A");
      assertThat(unknown.statusCode()).isEqualTo(404);
      assertThat(unknown.body()).isEqualTo("No such tenant. There are 1 to 1.\n");
    }
  }

  @Test
  void ownStringsNeedOnlyReadAccessAndAreNeverPrinted() throws Exception {
    List<Tenant> tenants = server.newTenants(2);
    for (Tenant tenant : tenants) {
      server.execute("alter role " + tenant.user() + " set default_transaction_read_only = on");
    }
    String file = "\uFEFF# ours\r\n\r\n  " + tenants.get(1).url() + "?application_name=mine\r\n";
    int exit = demo(file, "--seconds=1 --pool-size=1 --file - " + tenants.get(0).jdbcUrl());
    assertThat(output())
        .contains("2 of 2 tenants", "PASSED")
        .containsPattern("Most sessions on a server +2 +20 +ok")
        .containsPattern("Most sessions of one tenant +1 +1 +ok")
        .doesNotContain(tenants.get(0).password(), tenants.get(1).password());
    assertThat(exit).isZero();
  }

  @Test
  void aWrongPasswordIsReportedByItsLine() throws Exception {
    Tenant tenant = server.newTenant();
    assertThat(demo(tenant.url() + "\n" + tenant.withPassword("hunter2").url(), "--file -"))
        .isEqualTo(2);
    assertThat(output()).contains("Line 2: ", "28P01").doesNotContain("hunter2");
  }

  @ParameterizedTest
  @CsvSource({
    "--url=postgres://u:hunter2@localhost/d, Unknown option --url.",
    "--seconds postgres://u:hunter2@localhost/d, --seconds needs a whole number.",
    "--file postgres://u:hunter2@localhost/d, --file names no existing file.",
    "--serve=hunter2, --serve takes no value.",
    "postgres://u:hunter2@localhost:port/d, String 1: ",
    "host=localhost password=hunter2, in quotes",
    "--file, --file needs a file name.",
    "--file -, --file holds no connection string.",
    "--clients 1 --clients 2, --clients is given twice.",
    "--seconds 0, --seconds must be from 1",
    "--max-connections 2 --pool-size 3, --pool-size must be from 1 to 2"
  })
  void badInputIsExplainedWithoutBeingQuoted(String args, String message) throws Exception {
    assertThat(demo("", args)).isEqualTo(2);
    assertThat(output()).contains(message).doesNotContain("hunter2");
  }

  /** One second of traffic is usually enough to see something. A slow machine gets more. */
  private int demoUntil(String pattern, String args) throws InterruptedException {
    for (int seconds : List.of(1, 4, 16)) {
      printed.reset();
      int exit = demo("", "--seconds=" + seconds + " " + args);
      if (exit != 0 || Pattern.compile(pattern).matcher(output()).find()) {
        assertThat(output()).containsPattern(pattern);
        return exit;
      }
    }
    throw new AssertionError("Never saw " + pattern + " in:\n" + output());
  }

  private int demo(String stdin, String args) throws InterruptedException {
    return Main.run(new ByteArrayInputStream(stdin.getBytes(UTF_8)), out, out, args.split(" "));
  }

  private String output() {
    return printed.toString(UTF_8);
  }

  private static HttpResponse<String> get(Service service, String name) throws Exception {
    URI uri = URI.create(service.address() + Service.TENANTS + name);
    return HttpClient.newHttpClient()
        .send(HttpRequest.newBuilder(uri).build(), HttpResponse.BodyHandlers.ofString());
  }
}
