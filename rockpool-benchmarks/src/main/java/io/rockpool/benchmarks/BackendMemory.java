package io.rockpool.benchmarks;

import static io.rockpool.benchmarks.Markdown.number;

import io.rockpool.benchmarks.contenders.Contender;
import io.rockpool.benchmarks.contenders.Entrant;
import io.rockpool.benchmarks.contenders.Target;
import io.rockpool.benchmarks.contenders.Tenancy;
import io.rockpool.benchmarks.contenders.Way;
import io.rockpool.testkit.Tenant;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * Follows the private memory of the backend behind one connection that visits schema after schema.
 */
@Command(
    name = "memory",
    showDefaultValues = true,
    description =
        "Measures a backend's memory as it visits many schemas, beside HikariCP. For Linux.")
final class BackendMemory implements Callable<Integer> {
  private static final int STAGES = 10;

  /** The memory has levelled off if its peak in the second half is within this of the first's. */
  private static final double TOLERANCE = 1.25;

  @Option(names = "--schemas", description = "Schemas of " + Tables.TABLES_PER_SCHEMA + " tables.")
  private int schemas = 10_000;

  @Option(names = "--cap", description = "A contender stops once its backend has this many MB.")
  private int capMegabytes = 4_000;

  /** One contender's way through the schemas. */
  private static final class Tour {
    /** The most megabytes in each stage, and NaN for the stages that it did not finish. */
    final double[] peaks = new double[STAGES];

    final Set<Integer> backends = new HashSet<>();
    double megabytes;

    double peak(int fromStage, int toStage) {
      return Arrays.stream(peaks, fromStage, toStage).max().orElseThrow();
    }
  }

  @Override
  public Integer call() throws IOException, SQLException, InterruptedException {
    if (schemas < STAGES || !Files.exists(status("self"))) {
      System.err.println("This needs Linux's /proc, and at least " + STAGES + " schemas");
      return 2;
    }
    try (Site site = new Site(1, 100)) {
      measure(site, schemas, capMegabytes).publish("memory.md");
    }
    return 0;
  }

  static Markdown measure(Site site, int schemas, int capMegabytes)
      throws SQLException, InterruptedException {
    Tenant login = site.tenants().get(0).withDatabase(site.wideDatabase(schemas));
    site.server().execute("grant pg_read_all_data to " + login.user());
    Tour ours = tour(Entrant.ROCKPOOL, login, schemas, capMegabytes);
    Tour theirs = tour(Entrant.ONE_HIKARI, login, schemas, capMegabytes);
    List<List<String>> rows = new ArrayList<>();
    for (int stage = 0; stage < STAGES; stage++) {
      rows.add(
          List.of(
              "%,d".formatted(end(stage, schemas)),
              number(ours.peaks[stage]),
              number(theirs.peaks[stage])));
    }
    Markdown page = new Markdown();
    page.paragraph("# A backend's memory, by the schemas visited");
    page.paragraph(Markdown.platform(site));
    page.paragraph(
        """
        One caller visits each schema once, and looks up a key in each of its %d tables. Figures are
        the backend's highest RssAnon since the row before, in MB; a dash is past the cap of %,d MB.
        Rockpool used %d backends in turn, and HikariCP %d.
        """
            .formatted(
                Tables.TABLES_PER_SCHEMA,
                capMegabytes,
                ours.backends.size(),
                theirs.backends.size()));
    page.table(List.of("Schemas", "Rockpool", "One HikariCP with setSchema"), rows);
    double limit = TOLERANCE * ours.peak(0, STAGES / 2);
    Verdict.tabulate(
        List.of(
            Verdict.atMost(
                "memory",
                "second half within " + TOLERANCE + "x the first",
                ours.peak(STAGES / 2, STAGES),
                limit,
                " MB")),
        page);
    return page;
  }

  private static Tour tour(Entrant entrant, Tenant login, int schemas, int capMegabytes)
      throws SQLException, InterruptedException {
    System.err.println("visiting with " + entrant.name());
    Tour tour = new Tour();
    Arrays.fill(tour.peaks, Double.NaN);
    // A budget of one keeps Rockpool from spreading the schemas over several backends.
    try (Contender contender =
        entrant.open(1, 1, Way.CONNECT, Target.of(login, Tenancy.SCHEMAS, 0))) {
      int schema = 0;
      for (int stage = 0; stage < STAGES; stage++) {
        double peak = 0;
        for (; schema < end(stage, schemas); schema++) {
          if (tour.megabytes > capMegabytes) {
            return tour;
          }
          Target target = Target.of(login, Tenancy.SCHEMAS, schema);
          contender.serve(
              0,
              target,
              connection -> {
                int backend = visit(connection, target);
                tour.backends.add(backend);
                tour.megabytes = privateMegabytes(backend);
              });
          peak = Math.max(peak, tour.megabytes);
        }
        tour.peaks[stage] = peak;
      }
    }
    return tour;
  }

  private static int end(int stage, int schemas) {
    return (stage + 1) * schemas / STAGES;
  }

  /** Returns the backend's process id. */
  private static int visit(Connection connection, Target target) throws SQLException {
    int backend = 0;
    for (String table : Tables.NAMES) {
      String sql =
          "select current_schema(), pg_backend_pid(), count(*) from " + table + " where id = ?";
      try (PreparedStatement statement = connection.prepareStatement(sql)) {
        statement.setInt(1, 1);
        try (ResultSet row = statement.executeQuery()) {
          WrongAnswer.unless(row.next() && target.name().equals(row.getString(1)), target);
          backend = row.getInt(2);
        }
      }
    }
    return backend;
  }

  /** RssAnon leaves out the shared buffers and the program, which all backends have in common. */
  private static double privateMegabytes(int backend) {
    try (Stream<String> lines = Files.lines(status(Integer.toString(backend)))) {
      String line = lines.filter(each -> each.startsWith("RssAnon:")).findFirst().orElseThrow();
      return Long.parseLong(line.replaceAll("\\D", "")) * 1024 / 1e6;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Path status(String process) {
    return Path.of("/proc", process, "status");
  }
}
