package io.rockpool.benchmarks;

import static java.util.Objects.requireNonNull;

import io.rockpool.benchmarks.contenders.Entrant;
import io.rockpool.benchmarks.contenders.Tenancy;
import io.rockpool.testkit.PgBouncer;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.Tenant;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Where the entrants of one scenario run: its tenants, and any pooler or relay in front of them.
 */
final class Field implements AutoCloseable {
  private static final int WARMING_REQUESTS = 40;
  private static final int COUNTED_REQUESTS = 40;
  private static final Duration COUNTING_DELAY = Duration.ofMillis(2);

  private final Site site;
  private final Scenario scenario;
  private final @Nullable PgBouncer pooler;
  private final @Nullable Relay relay;
  private final Map<Entrant, Load> open = new LinkedHashMap<>();
  private int entered;

  Field(Site site, Scenario scenario) {
    this(site, scenario, !scenario.delay().isZero());
  }

  private Field(Site site, Scenario scenario, boolean relayed) {
    this.site = site;
    this.scenario = scenario;
    site.durable(scenario.durable());
    pooler = scenario.pooled() ? startPooler() : null;
    relay = relayed ? Relay.to(behindRelay(site.tenants().get(0)).port()) : null;
    if (relay != null) {
      relay.delay(scenario.delay().dividedBy(2));
    }
  }

  private PgBouncer startPooler() {
    String database = site.database(scenario);
    try {
      return new PgBouncer(
          site.newDirectory(),
          site.tenants().stream().map(role -> role.withDatabase(database)).toList(),
          Map.of("max_client_conn", 400));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Tenant behindRelay(Tenant login) {
    return pooler == null ? login : pooler.front(login, PgBouncer.Mode.TRANSACTION);
  }

  /** How many roles an entrant takes, rounded up so that everybody's start in the same database. */
  static int rolesPerEntrant(Scenario scenario) {
    return (scenario.logins() + Site.DATABASES - 1) / Site.DATABASES * Site.DATABASES;
  }

  /**
   * How often a request of a lone caller waits for the server, counted on the wire to one decimal.
   * The relay holds each packet back, so that what a client sends without waiting for an answer
   * joins the next trip, however quick the server is.
   */
  static double roundTrips(Site site, Scenario scenario, Entrant entrant)
      throws SQLException, InterruptedException {
    try (Field field = new Field(site, scenario.withThreads(1), true)) {
      Relay relay = requireNonNull(field.relay);
      Load load = field.load(entrant);
      Workload.Chooser chooser = field.scenario.workload().chooser(0, 0);
      // A tenant's first request may ask more, so each has made one before the count begins.
      int[] tenants = IntStream.generate(() -> chooser.next(0)).limit(COUNTED_REQUESTS).toArray();
      long before = 0;
      for (int i = -WARMING_REQUESTS; i < COUNTED_REQUESTS; i++) {
        if (i == -1) {
          relay.delay(COUNTING_DELAY);
        } else if (i == 0) {
          before = relay.roundTrips();
        }
        load.request(0, tenants[Math.floorMod(i, tenants.length)], i + WARMING_REQUESTS);
      }
      return Math.round(10.0 * (relay.roundTrips() - before) / COUNTED_REQUESTS) / 10.0;
    }
  }

  /** Starts the entrant at first use. Each has roles of its own, so the server tells them apart. */
  Load load(Entrant entrant) throws SQLException {
    Load load = open.get(entrant);
    if (load == null) {
      List<Tenant> logins = newLogins();
      load = new Load(scenario, entrant, logins, () -> watch(logins));
      open.put(entrant, load);
    }
    return load;
  }

  private Watch watch(List<Tenant> logins) {
    if (scenario.request().writes()) {
      site.emptySales(logins.get(0));
    }
    return site.watch(logins);
  }

  /** The logins for one more entrant, as it is to dial them. */
  List<Tenant> newLogins() {
    int first = entered++ * rolesPerEntrant(scenario);
    return site.tenants().subList(first, first + scenario.logins()).stream()
        .map(
            role ->
                scenario.tenancy() == Tenancy.LOGINS
                    ? role
                    : role.withDatabase(site.database(scenario)))
        .map(this::behindRelay)
        .map(login -> relay == null ? login : login.via(relay))
        .toList();
  }

  /** Closes an entrant that has no more turns. */
  void dismiss(Entrant entrant) throws SQLException {
    requireNonNull(open.remove(entrant)).close();
  }

  /** Leaves the server empty. */
  @Override
  public void close() throws SQLException {
    try (pooler;
        relay) {
      for (Load load : open.values()) {
        load.close();
      }
    }
    site.awaitEmpty();
  }
}
