package io.rockpool.differential;

import io.rockpool.PoolRegistry;
import io.rockpool.Registries;
import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** One seed's borrowers on one registry, each compared with the same script on a new connection. */
final class Trial {
  /** Resets are skipped only once a connection's statements have been seen for a while. */
  private static final int WARM_BORROWS = 40;

  private static final Duration BETWEEN_BORROWS = Duration.ofMillis(25);
  private static final Duration LIFE_OF_A_PROOF = Duration.ofSeconds(11);
  private static final Pattern OWNER = Pattern.compile("(schema|rows):[abc]");

  /** A string of the trial's login. With empty {@code rows}, it sets no row tenant. */
  record Target(String schema, String rows) {
    String url(Tenant login) {
      return login.jdbcUrl()
          + "&currentSchema=%s,shared".formatted(schema)
          + (rows.isEmpty() ? "" : "&options=-c%20app.tenant%3D" + rows);
    }
  }

  private record Borrow(Target target, Script script) {}

  private final Tenant login;
  private final List<Target> targets;
  private final Registries registries;
  private final PoolRegistry pools;
  private final int connections;
  private final Random random;
  private final Scripts scripts;

  /** What new connections have answered since the last migration. */
  private final Map<Borrow, List<String>> fresh = new HashMap<>();

  private final List<String> migrations = new ArrayList<>();
  private final Set<Borrow> recent = new LinkedHashSet<>();

  /** After a migration from outside, each connection may fail once. */
  private int excusedFailures;

  int returnsWithReset;
  int returnsWithoutReset;

  Trial(Tenant login, List<Target> targets, Registries registries, long seed) throws SQLException {
    this.login = login;
    this.targets = targets;
    this.registries = registries;
    this.random = new Random(new Random(seed).nextLong() ^ targets.toString().hashCode());
    this.scripts = new Scripts(random);
    this.connections = 1 + random.nextInt(2);
    this.pools = registries.build(builder -> builder.maxConnections(connections));
    try (Connection outside = login.open()) {
      execute(outside, Catalog.initial());
    }
  }

  /**
   * Warm stretches over a few statements, with a migration and other borrowers in between.
   *
   * @throws AssertionError at the first difference
   */
  void episode(Topic topic) throws Exception {
    recent.clear();
    List<Step> favourites = scripts.favourites(topic);
    List<Target> active = List.of(scripts.pick(targets), scripts.pick(targets));
    Script ordinary = scripts.ordinary(favourites);
    List<Script> usual = List.of(ordinary, ordinary, Scripts.GLANCE);
    List<Script> mixed =
        List.of(ordinary, scripts.withLocalSetting(topic, favourites), Scripts.GLANCE);
    stretch(active, random.nextInt(3) == 0 ? mixed : usual, WARM_BORROWS);

    Target migrated = scripts.pick(active);
    migrate(topic, migrated);
    stretch(active, usual, WARM_BORROWS);
    check(new Borrow(migrated, ordinary));
    inspect(scripts.pick(active));
    stretch(active, mixed, WARM_BORROWS / 2);

    check(new Borrow(scripts.pick(active), scripts.untidy(favourites)));
    inspect(scripts.pick(active));
    stretch(active, usual, 4);
  }

  private void stretch(List<Target> active, List<Script> usual, int borrows) throws Exception {
    Target target = scripts.pick(active);
    for (int i = 0; i < borrows; i++) {
      if (random.nextInt(8) == 0) {
        target = scripts.pick(active);
      }
      Borrow borrow = new Borrow(target, scripts.pick(usual));
      // Holding one connection sends the borrower to the other, so that both get warm.
      try (Connection held = connections > 1 && random.nextInt(3) == 0 ? borrow(target) : null) {
        check(borrow);
        if (held != null && held.isClosed()) {
          throw new AssertionError("A borrowed connection was closed under its holder");
        }
      }
    }
  }

  private void inspect(Target target) throws Exception {
    check(new Borrow(target, Scripts.GLANCE));
    check(new Borrow(target, Scripts.INSPECTION));
  }

  private void migrate(Topic topic, Target target) throws SQLException {
    String migration = Catalog.migration(topic, target.schema(), random);
    boolean outside = topic.reach() != Topic.Reach.LOGINS && random.nextBoolean();
    try (Connection connection = outside ? login.open() : borrow(target)) {
      execute(connection, migration);
    }
    migrations.add((outside ? "from outside: " : "through the registry: ") + migration);
    fresh.clear();
    if (outside) {
      excusedFailures = connections;
      if (topic.reach() == Topic.Reach.READS) {
        registries.skip(LIFE_OF_A_PROOF);
      }
    }
  }

  private void check(Borrow borrow) throws Exception {
    List<String> expected = onNewConnection(borrow);
    registries.skip(BETWEEN_BORROWS);
    long resets = pools.stats().totals().resets();
    List<String> actual = borrow.script().run(pools, borrow.target().url(login));
    if (pools.stats().totals().resets() > resets) {
      returnsWithReset++;
    } else if (!borrow.script().equals(Scripts.GLANCE)) {
      returnsWithoutReset++;
    }

    for (int i = 0; i < expected.size(); i++) {
      if (!actual.get(i).equals(expected.get(i))) {
        if (actual.get(i).startsWith(Script.FAILED) && excusedFailures-- > 0) {
          break;
        }
        throw failure(borrow, i, "expected " + expected.get(i) + "\n  but got  " + actual.get(i));
      }
      if (!Scripts.changesTenant(borrow.script()) && namesAnother(borrow.target(), actual.get(i))) {
        throw failure(borrow, i, "another tenant's answer: " + actual.get(i));
      }
    }
    recent.remove(borrow);
    recent.add(borrow);
  }

  /** A new registry's only connection has never served anybody else. */
  private List<String> onNewConnection(Borrow borrow) throws Exception {
    List<String> answers = fresh.get(borrow);
    if (answers == null) {
      try (PoolRegistry unused = PoolRegistry.builder().build()) {
        answers = borrow.script().run(unused, borrow.target().url(login));
      }
      fresh.put(borrow, answers);
    }
    return answers;
  }

  private static boolean namesAnother(Target target, String answer) {
    List<String> own = List.of("schema:" + target.schema(), "rows:" + target.rows());
    return !OWNER.matcher(answer).results().map(MatchResult::group).allMatch(own::contains);
  }

  private AssertionError failure(Borrow borrow, int step, String difference) {
    List<Step> steps = borrow.script().steps();
    StringBuilder text = new StringBuilder("Step " + (step + 1) + ": ");
    text.append(step < steps.size() ? steps.get(step) : "ending the transaction");
    text.append("\n  ").append(difference).append("\nof ").append(describe(borrow));
    text.append("\non ").append(connections).append(" connection(s), after these (latest last):");
    recent.forEach(earlier -> text.append("\n  ").append(describe(earlier)));
    text.append("\nMigrations so far:");
    migrations.forEach(migration -> text.append("\n  ").append(migration));
    return new AssertionError(text.toString());
  }

  private static String describe(Borrow borrow) {
    Script script = borrow.script();
    return borrow.target()
        + " "
        + (script.equals(Scripts.GLANCE)
            ? "GLANCE"
            : script.equals(Scripts.INSPECTION) ? "INSPECTION" : script);
  }

  private Connection borrow(Target target) throws SQLException {
    return pools.dataSource(target.url(login)).getConnection();
  }

  private static void execute(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }
}
