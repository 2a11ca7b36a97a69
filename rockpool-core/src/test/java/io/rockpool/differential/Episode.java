package io.rockpool.differential;

import io.rockpool.PoolRegistry;
import io.rockpool.Registries;
import io.rockpool.Support;
import io.rockpool.differential.Judge.Borrow;
import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReference;

/**
 * One topic's borrowers, before and after one migration. Each episode has a new catalog and a new
 * registry, or the first migration that selects a slower path would select it for all the rest.
 *
 * <p>The seed decides every borrower and the order in which they start. Threads take them from one
 * queue, and outnumber the connections, so which connection serves which is up to the registry.
 */
final class Episode {
  private static final int THREADS = 3;

  /** Enough for statements to be prepared, and their plans kept, on each connection. */
  private static final int WARM_BORROWS = 40;

  private static final Duration BETWEEN_BORROWS = Duration.ofMillis(25);
  private static final Duration UNTIL_THE_NEXT_SURVEY = Duration.ofMinutes(2);

  private final Tenant login;
  private final Route route;
  private final Registries registries;
  private final Random random;
  private final Scripts scripts;
  private final Judge judge;
  private final int connections;
  private final PoolRegistry pools;

  /** The distinct borrowers so far, the latest last, and the migration. Guarded by itself. */
  private final Set<Object> history = new LinkedHashSet<>();

  Episode(Tenant login, Route route, Registries registries, Scripts scripts, Random random) {
    this.login = login;
    this.route = route;
    this.registries = registries;
    this.scripts = scripts;
    this.random = random;
    judge = new Judge(login);
    connections = 1 + random.nextInt(THREADS - 1);
    pools = registries.build(builder -> builder.maxConnections(connections));
  }

  /**
   * Runs the episode for three targets, which may be equal. The first two run the topic's
   * statements, and the third only looks at its session.
   *
   * @throws AssertionError at the first difference
   */
  void run(Topic topic, List<Target> targets) throws Exception {
    try (pools;
        Connection outside = login.open()) {
      execute(outside, Catalog.initial());
      List<Target> active = targets.subList(0, 2);
      List<Step> favourites = scripts.favourites(topic);
      List<Borrow> ordinary = each(active, scripts.ordinary(favourites));
      List<Borrow> usual = all(ordinary, all(ordinary, each(targets, Scripts.GLANCE)));
      List<Borrow> mixed = all(usual, each(active, scripts.withLocalSetting(topic, favourites)));
      stretch(random.nextInt(3) == 0 ? mixed : usual, WARM_BORROWS);

      Target migrated = scripts.pick(active);
      if (topic.reach() == Topic.Reach.LOGINS || random.nextInt(3) == 0) {
        try (Connection inside = pools.dataSource(migrated.url(route.front())).getConnection()) {
          migrate(topic, migrated, inside, "through the registry", 0);
        }
      } else {
        migrate(topic, migrated, outside, "from outside", connections);
        if (topic.reach() == Topic.Reach.READS) {
          untilSurveyed(
              ordinary, active.contains(targets.get(2)) ? List.of() : targets.subList(2, 3));
        }
      }
      stretch(usual, WARM_BORROWS / 2);
      inspect(targets);
      stretch(mixed, WARM_BORROWS / 3);

      if (route.keepsSessions()) {
        List<Borrow> untidy = each(active.subList(0, 1), scripts.untidy(favourites));
        serve(all(untidy, all(each(targets, Scripts.GLANCE), untidy)));
        inspect(targets);
        stretch(usual, 3);
      }
    }
  }

  /** How many borrowers each login has served, on average. */
  long borrowsPerLogin() {
    return pools.stats().totals().borrows() / pools.stats().totals().logins();
  }

  /**
   * Until the next survey, a target may meet what its own reads have left. So the targets that read
   * do not look at their sessions yet. All else is judged from the first borrow on: their answers,
   * and the sessions of the bystanders.
   */
  private void untilSurveyed(List<Borrow> ordinary, List<Target> bystanders) throws Exception {
    List<Borrow> borrows = all(ordinary, each(bystanders, Scripts.GLANCE));
    stretch(borrows, WARM_BORROWS);
    inspect(bystanders);
    registries.advance(UNTIL_THE_NEXT_SURVEY);
    stretch(borrows, WARM_BORROWS / 4);
    registries.sweep();
  }

  private void migrate(Topic topic, Target target, Connection on, String how, int failures)
      throws SQLException {
    String migration = Catalog.migration(topic, target.schema(), route.keepsSessions(), random);
    execute(on, migration);
    remember("Migration " + how + ": " + migration);
    judge.migrated(failures);
  }

  private void inspect(List<Target> targets) throws Exception {
    serve(each(targets, Scripts.GLANCE));
    if (route.keepsSessions()) {
      serve(each(targets, Scripts.INSPECTION));
    }
  }

  /** Serves a random choice, in short runs, so that a target also follows itself. */
  private void stretch(List<Borrow> choices, int count) throws Exception {
    List<Borrow> borrows = new ArrayList<>();
    while (borrows.size() < count) {
      borrows.addAll(Collections.nCopies(1 + random.nextInt(3), scripts.pick(choices)));
    }
    serve(borrows);
  }

  private void serve(List<Borrow> borrows) throws Exception {
    for (Borrow borrow : borrows) {
      judge.prepare(borrow);
    }
    Queue<Borrow> waiting = new ConcurrentLinkedQueue<>(borrows);
    AtomicReference<AssertionError> first = new AtomicReference<>();
    Support.inThreads(
        THREADS,
        thread -> {
          for (Borrow borrow = waiting.poll(); borrow != null; borrow = waiting.poll()) {
            registries.skip(BETWEEN_BORROWS);
            try {
              judge.check(borrow, borrow.script().run(pools, borrow.target().url(route.front())));
              remember(borrow);
            } catch (AssertionError | SQLException e) {
              waiting.clear();
              first.compareAndSet(null, withHistory(e));
            }
          }
        });
    if (first.get() != null) {
      throw first.get();
    }
  }

  private void remember(Object event) {
    synchronized (history) {
      history.remove(event);
      history.add(event);
    }
  }

  private AssertionError withHistory(Throwable failure) {
    StringBuilder text = new StringBuilder(failure.getMessage());
    text.append("\non ").append(connections).append(" connection(s), after these (latest last):");
    synchronized (history) {
      history.forEach(event -> text.append("\n  ").append(event));
    }
    return new AssertionError(text.toString(), failure);
  }

  private static List<Borrow> each(List<Target> targets, Script script) {
    return targets.stream().map(target -> new Borrow(target, script)).toList();
  }

  private static List<Borrow> all(List<Borrow> some, List<Borrow> others) {
    List<Borrow> all = new ArrayList<>(some);
    all.addAll(others);
    return all;
  }

  private static void execute(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }
}
