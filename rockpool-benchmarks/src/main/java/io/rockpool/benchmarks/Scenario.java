package io.rockpool.benchmarks;

import io.rockpool.benchmarks.contenders.Entrant;
import io.rockpool.benchmarks.contenders.Target;
import io.rockpool.benchmarks.contenders.Tenancy;
import io.rockpool.benchmarks.contenders.Way;
import io.rockpool.testkit.Tenant;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A named workload and how it is run.
 *
 * @param delay what a relay adds to each round trip; zero for no relay
 * @param pooled whether PgBouncer stands before the server, in transaction mode
 * @param paced whether requests arrive at a fixed rate, rather than each after the last answer
 */
public record Scenario(
    String name,
    Workload workload,
    Tenancy tenancy,
    Way way,
    Request request,
    Duration delay,
    boolean pooled,
    boolean paced) {
  static final String MIX_SYNTAX =
      "[KIND:[WAY:]]tenants,exponent,threads,budget[,hold ms[,delay ms]]";
  static final Duration NEARBY = Duration.ofMillis(1);

  private static final Duration SLOW = Duration.ofMillis(2);
  private static final Workload LONG_TAIL = Workload.of(1_000, 1.0, 16, 80);
  private static final Workload FEW_HOT = Workload.of(200, 1.2, 16, 80);
  private static final Workload STABLE = Workload.of(1, 0, 4, 80);

  private static final List<Tenancy> ONE_LOGIN =
      List.of(Tenancy.SINGLE, Tenancy.ROWS, Tenancy.SCHEMAS);
  private static final String APP = "app-";
  private static final String MIX = "mix ";

  /** Rockpool's default for one server. */
  private static final int USUAL_BUDGET = 50;

  /** The ordinary application, which the README's chart shows. */
  static final List<Scenario> CHARTED =
      Stream.of(Way.DATASOURCE, Way.JPA)
          .flatMap(way -> ONE_LOGIN.stream().flatMap(tenancy -> application(tenancy, way, false)))
          .toList();

  /** The workloads in which each tenant has a login of its own. */
  public static final List<Scenario> LOGINS =
      List.of(
          of("long-tail", LONG_TAIL),
          of("few-hot", FEW_HOT),
          of("sweep", Workload.of(60, 0.5, 16, 80).withSweepers(2).withHold(SLOW)),
          of("overload", Workload.of(100, 1.0, 128, 20).withHold(SLOW)),
          of("busy", Workload.of(3, 1.0, 16, 80).withHold(SLOW)),
          of("stable", STABLE),
          of("medium", Workload.of(300, 1.1, 24, 60).withHold(Duration.ofMillis(1))),
          of("crowded", Workload.of(150, 0.9, 64, 40)),
          of("very-skewed", Workload.of(300, 1.6, 64, 16).withHold(SLOW)),
          of("many-tenants", Workload.of(2_500, 1.1, 32, 50)),
          of("shifting", Workload.of(500, 1.2, 16, 80).withShift(Duration.ofMillis(500))),
          of("relay", FEW_HOT, Tenancy.LOGINS, Way.CONNECT, SLOW),
          new Scenario(
              "fixed-rate",
              LONG_TAIL,
              Tenancy.LOGINS,
              Way.CONNECT,
              Request.LOOKUP,
              Duration.ZERO,
              false,
              true));

  /** Those that wait for the disk come before the large data sets, whose writing keeps it busy. */
  private static final List<Scenario> SINGLE =
      List.of(
          single("lookups", Request.LOOKUP, Duration.ZERO),
          single("local-tenant", Request.LOCAL_TENANT, Duration.ZERO),
          single("inserts-1ms", Request.INSERT, NEARBY),
          single("transactions-1ms", Request.TRANSACTION, NEARBY),
          single("inserts-fsync", Request.INSERT, Duration.ZERO),
          single("transactions-fsync", Request.TRANSACTION, Duration.ZERO));

  public static final List<Scenario> ALL =
      Stream.of(
              CHARTED,
              otherApplications(),
              LOGINS,
              SINGLE,
              shared(Tenancy.SCHEMAS),
              shared(Tenancy.ROWS))
          .flatMap(List::stream)
          .toList();

  /** The five of the geometric mean. */
  static final List<Scenario> HEADLINE = LOGINS.subList(0, 5);

  /** On loopback with 16 threads, and with 4 over a network. */
  private static Stream<Scenario> application(Tenancy tenancy, Way way, boolean pooled) {
    String name =
        APP + tenancy.label() + (way == Way.JPA ? "-jpa" : "") + (pooled ? "-pgbouncer" : "");
    Request request = Request.APPLICATION;
    return Stream.of(
        new Scenario(name, shopLoad(16), tenancy, way, request, Duration.ZERO, pooled, false),
        new Scenario(name + "-1ms", shopLoad(4), tenancy, way, request, NEARBY, pooled, false));
  }

  private static Workload shopLoad(int threads) {
    return Workload.of(300, 1.0, threads, USUAL_BUDGET);
  }

  private static List<Scenario> otherApplications() {
    List<Scenario> scenarios = new ArrayList<>();
    for (Tenancy tenancy : ONE_LOGIN) {
      String name = "find-" + tenancy.label() + "-1ms";
      scenarios.add(of(name, shopLoad(4), tenancy, Way.JPA, Request.FIND_BY_ID, NEARBY));
    }
    for (Tenancy tenancy : List.of(Tenancy.ROWS, Tenancy.SCHEMAS)) {
      application(tenancy, Way.DATASOURCE, true).forEach(scenarios::add);
    }
    scenarios.add(untuned(Tenancy.ROWS, Workload.of(700, 0.7, 12, USUAL_BUDGET), 0.2));
    scenarios.add(untuned(Tenancy.SCHEMAS, Workload.of(120, 1.2, 8, USUAL_BUDGET), 0.5));
    return scenarios;
  }

  private static Scenario untuned(Tenancy tenancy, Workload workload, double delayMillis) {
    String name = "untuned-" + tenancy.label();
    return of(name, workload, tenancy, Way.CONNECT, Request.UNTUNED, millis(delayMillis));
  }

  /** One of {@link #ALL}, or a mix. */
  static Scenario named(String name) {
    return ALL.stream()
        .filter(each -> each.name.equals(name))
        .findFirst()
        .orElseGet(
            () -> {
              if (!name.startsWith(MIX)) {
                throw new IllegalArgumentException("There is no workload '" + name + "'");
              }
              return mix(name.substring(MIX.length()));
            });
  }

  /** Every number of tenants through {@code connect}, and 1,000 in the other ways of JDBC. */
  private static List<Scenario> shared(Tenancy tenancy) {
    List<Scenario> scenarios = new ArrayList<>();
    for (Way way : List.of(Way.CONNECT, Way.DERIVED, Way.DATASOURCE)) {
      for (int tenants : way == Way.CONNECT ? List.of(10, 1_000, 10_000) : List.of(1_000)) {
        String name =
            tenancy.label() + "-" + tenants + (way == Way.CONNECT ? "" : "-" + way.label());
        scenarios.add(of(name, sharedLoad(tenants), tenancy, way, Duration.ZERO));
        scenarios.add(of(name + "-1ms", sharedLoad(tenants), tenancy, way, NEARBY));
      }
    }
    return scenarios;
  }

  private static Workload sharedLoad(int tenants) {
    return Workload.of(tenants, 1.0, 16, 40);
  }

  /** Reads {@link #MIX_SYNTAX}. With no prefix, each tenant has a login. */
  public static Scenario mix(String text) {
    String[] words = text.strip().toLowerCase(Locale.ROOT).split("\\s*:\\s*", -1);
    String[] parts = words[words.length - 1].split("\\s*,\\s*", -1);
    if (words.length > 3 || parts.length < 4 || parts.length > 6) {
      throw new IllegalArgumentException("A mix is " + MIX_SYNTAX + ", not '" + text + "'");
    }
    boolean application = words.length > 1 && words[0].startsWith(APP);
    Tenancy tenancy = Tenancy.LOGINS;
    if (application) {
      tenancy = oneOf(words[0], ONE_LOGIN, each -> APP + each.label());
    } else if (words.length > 1) {
      tenancy = oneOf(words[0], List.of(Tenancy.SCHEMAS, Tenancy.ROWS), Tenancy::label);
    }
    List<Way> ways = List.of(Way.CONNECT, Way.DATASOURCE, application ? Way.JPA : Way.DERIVED);
    Way way = words.length > 2 ? oneOf(words[1], ways, Way::label) : Way.CONNECT;
    Workload workload =
        Workload.of(
            Integer.parseInt(parts[0]),
            Double.parseDouble(parts[1]),
            Integer.parseInt(parts[2]),
            Integer.parseInt(parts[3]));
    Duration hold = millis(parts.length > 4 ? Double.parseDouble(parts[4]) : 0);
    Duration delay = millis(parts.length > 5 ? Double.parseDouble(parts[5]) : 0);
    if (way == Way.JPA && !hold.isZero()) {
      throw new IllegalArgumentException(
          "A repository keeps no connection, so a jpa mix has no hold");
    }
    String name = MIX + text.replaceAll("\\s", "");
    return application
        ? of(name, workload.withHold(hold), tenancy, way, Request.APPLICATION, delay)
        : of(name, workload.withHold(hold), tenancy, way, delay);
  }

  private static <T> T oneOf(String word, List<T> choices, Function<T, String> label) {
    List<String> labels = choices.stream().map(label).toList();
    if (!labels.contains(word)) {
      throw new IllegalArgumentException("'" + word + "' is none of " + labels);
    }
    return choices.get(labels.indexOf(word));
  }

  static Duration millis(double millis) {
    return Duration.ofNanos(Math.round(millis * 1e6));
  }

  static Scenario of(String name, Workload workload) {
    return of(name, workload, Tenancy.LOGINS, Way.CONNECT, Duration.ZERO);
  }

  private static Scenario of(
      String name, Workload workload, Tenancy tenancy, Way way, Duration delay) {
    Request request = tenancy.shared() ? Request.TENANT_LOOKUP : Request.LOOKUP;
    return of(name, workload, tenancy, way, request, delay);
  }

  private static Scenario of(
      String name, Workload workload, Tenancy tenancy, Way way, Request request, Duration delay) {
    return new Scenario(name, workload, tenancy, way, request, delay, false, false);
  }

  private static Scenario single(String name, Request request, Duration delay) {
    return of(name, STABLE, Tenancy.SINGLE, Way.CONNECT, request, delay);
  }

  /** Its tenants, given the {@link #logins} that they have between them. */
  List<Target> targets(List<Tenant> logins) {
    // Before 1.21, PgBouncer loses prepared statements in transaction mode.
    String parameters = pooled ? "&prepareThreshold=0" : "";
    return IntStream.range(0, workload.targets())
        .mapToObj(
            i ->
                Target.of(
                    logins.get(i % logins.size()), tenancy, i, request.ofApplication(), parameters))
        .toList();
  }

  /** How many logins the tenants have between them. */
  int logins() {
    return tenancy == Tenancy.LOGINS ? workload.targets() : 1;
  }

  /** Whether a full pool for every login fits the budget, so that nothing need be evicted. */
  boolean steady() {
    return tenancy != Tenancy.LOGINS || logins() * Entrant.USUAL_SIZE <= workload.budget();
  }

  /**
   * Whether commits wait for the disk. Behind a relay they do not, so that only the trips count.
   */
  boolean durable() {
    return request.writes() && delay.isZero();
  }

  boolean admits(Entrant entrant) {
    // Two connections can win only where the CPU is the limit.
    boolean tooFew = entrant.size() == 2 && request.ofApplication() && !delay.isZero();
    return !tooFew
        && entrant.suits(
            tenancy,
            request.ofApplication(),
            workload.targets(),
            Math.min(workload.threads(), workload.budget()));
  }

  /** The same requests from this many threads, with nothing added to their time. */
  Scenario withThreads(int threads) {
    Workload few = Workload.of(workload.targets(), workload.exponent(), threads, workload.budget());
    return new Scenario(name, few, tenancy, way, request, Duration.ZERO, pooled, false);
  }

  /** The same load with each request following the last answer, which measures capacity. */
  Scenario unpaced() {
    return ALL.stream()
        .filter(
            other ->
                other.equals(
                    new Scenario(
                        other.name, workload, tenancy, way, request, delay, pooled, false)))
        .findFirst()
        .orElseThrow();
  }
}
