package io.rockpool.benchmarks;

import static io.rockpool.testkit.Statistics.median;

import io.rockpool.ConnectionString;
import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.io.IOException;
import java.nio.file.Files;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import picocli.CommandLine.Command;

/** {@code ./benchmark choices}. The ways to do one job take turns on one thread. */
@Command(
    name = "choices",
    description = "Compares ways to name a tenant, to log in, to pass a value and to read rows.")
final class Choices implements Callable<Integer> {
  private static final int ROUNDS = 15;
  private static final int TENANTS = 500;

  /** The test kit's certificate has this name, and serves as the client's too. */
  private static final String CERTIFIED = "localhost";

  private final List<List<String>> rows = new ArrayList<>();

  private interface Call {
    void run(int number) throws SQLException;
  }

  private record Choice(String name, Call call) {}

  @Override
  public Integer call() throws IOException, SQLException {
    try (PostgresServer server =
            PostgresServer.builder()
                .tls()
                .setting("ssl_ca_file", "server.crt")
                .hostRule("hostssl all " + CERTIFIED + " 127.0.0.1/32 cert")
                .start();
        PoolRegistry pools = PoolRegistry.builder().build()) {
      Tenant tenant = server.newTenantWithDatabase();
      String plain = tenant.url() + "?sslmode=disable";
      nameATenant(pools, plain);
      logIn(pools, server, tenant);
      try (Database db = pools.connect(plain)) {
        passAValue(db);
        readRows(db);
      }
    }
    Markdown report = new Markdown();
    report.table(List.of("Job", "Way", "µs a call", "Against the first"), rows);
    report.publish("choices.md");
    return 0;
  }

  private void nameATenant(PoolRegistry pools, String url) throws SQLException {
    ConnectionString login = ConnectionString.parse(url);
    List<String> schemas = IntStream.range(0, TENANTS).mapToObj(i -> "t" + i).toList();
    String prefix = url + "&currentSchema=";
    List<String> urls = schemas.stream().map(prefix::concat).toList();
    compare(
        "connect and close",
        100_000,
        new Choice("a kept string", i -> pools.connect(urls.get(i % TENANTS)).close()),
        new Choice(
            "withSchema", i -> pools.connect(login.withSchema(schemas.get(i % TENANTS))).close()),
        new Choice(
            "a concatenated string", i -> pools.connect(prefix + schemas.get(i % TENANTS)).close()),
        new Choice(
            "parsed each time",
            i -> pools.connect(ConnectionString.parse(urls.get(i % TENANTS))).close()));
  }

  private void logIn(PoolRegistry pools, PostgresServer server, Tenant tenant)
      throws IOException, SQLException {
    server.execute("create role " + CERTIFIED + " login");
    String certificate = Files.readString(server.rootCertificate());
    String key = Files.readString(server.rootCertificate().resolveSibling("server.key"));
    UnaryOperator<ConnectionString> certify =
        url -> url.withRootCertificate(certificate).withClientCertificate(certificate, key);
    ConnectionString bare =
        ConnectionString.parse(
            "host=localhost dbname=postgres user=" + CERTIFIED + " port=" + server.port());
    ConnectionString kept = certify.apply(bare);
    ConnectionString password = ConnectionString.parse(tenant.url() + "?sslmode=require");
    compare(
        "a request over TLS",
        5_000,
        new Choice("a password", i -> request(pools, password)),
        new Choice("certificates in a kept string", i -> request(pools, kept)),
        new Choice("certificates added each time", i -> request(pools, certify.apply(bare))));
  }

  private static void request(PoolRegistry pools, ConnectionString url) throws SQLException {
    try (Database db = pools.connect(url)) {
      db.query("select 1");
    }
  }

  private void passAValue(Database db) throws SQLException {
    db.execute("create table item as select 'n' || i as name, i from generate_series(0, 999) i");
    db.execute("create index on item (name); analyze item; create table note (body text)");
    compare(
        "a lookup by a String",
        5_000,
        new Choice("cast", i -> db.query("select i from item where name = ?::text", "n7")),
        new Choice("untyped", i -> db.query("select i from item where name = ?", "n7")));
    compare(
        "an insert of a String",
        3_000,
        new Choice("cast", i -> db.execute("insert into note values (?::text)", "kelp")),
        new Choice("untyped", i -> db.execute("insert into note values (?)", "kelp")));
  }

  private void readRows(Database db) throws SQLException {
    int count = 500_000;
    String sql = "select generate_series(1, ?) as n";
    compare(
        "500,000 rows",
        1,
        new Choice("query", i -> WrongAnswer.unless(db.query(sql, count).size() == count, sql)),
        new Choice(
            "stream", i -> WrongAnswer.unless(db.stream(sql, Stream::count, count) == count, sql)));
  }

  /** Adds each choice's time in its median round. */
  private void compare(String job, int calls, Choice... choices) throws SQLException {
    double[][] micros = new double[choices.length][ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
      for (int which = 0; which < choices.length; which++) {
        long start = System.nanoTime();
        for (int number = 0; number < calls; number++) {
          choices[which].call.run(number);
        }
        micros[which][round] = (System.nanoTime() - start) / 1e3 / calls;
      }
    }
    for (int which = 0; which < choices.length; which++) {
      double time = median(micros[which]);
      rows.add(
          List.of(
              job,
              choices[which].name,
              Markdown.number(time),
              Markdown.ratio(time / median(micros[0]))));
    }
  }
}
