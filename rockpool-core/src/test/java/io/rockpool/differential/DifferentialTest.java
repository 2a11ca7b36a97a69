package io.rockpool.differential;

import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.Registries;
import io.rockpool.isolation.QuickLogins;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random borrowers run random SQL on several threads, between random changes of the catalog, and
 * every answer must equal that of the bare driver on a fresh connection. Four differences are
 * allowed: a custom setting may read '' for NULL, the commit of an aborted transaction fails, a
 * connection may fail once after a migration from outside, and until the next survey a target may
 * meet what its own reads have left since such a migration. No time is allowed between targets.
 *
 * <p>{@code -Drockpool.differential.seeds=50} runs more seeds, starting at {@code
 * rockpool.differential.seed}. {@code rockpool.differential.topics} is a pattern for the names of
 * the topics to run. A subclass can put a pooler in front of the server, with {@link #route}.
 */
class DifferentialTest {
  private static final long FIRST_SEED = Long.getLong("rockpool.differential.seed", 1);
  private static final int SEEDS = Integer.getInteger("rockpool.differential.seeds", 1);
  private static final String TOPICS = System.getProperty("rockpool.differential.topics", ".*");

  /** The strings that share one login. */
  enum Tenants {
    ONE,
    SCHEMAS,
    ROWS,
    SCHEMAS_AND_ROWS;

    Target target(String tenant, boolean common) {
      return switch (this) {
        case ONE -> new Target("a", "", common);
        case SCHEMAS -> new Target(tenant, "", common);
        case ROWS -> new Target("a", tenant, common);
        case SCHEMAS_AND_ROWS -> new Target(tenant, tenant, common);
      };
    }
  }

  @RegisterExtension final Registries registries = new Registries();
  private final PostgresServer server = PostgresServer.shared();
  private final Tenant login = QuickLogins.withDatabase(server);

  @AfterEach
  void dropDatabase() {
    server.execute("drop database " + login.database() + " with (force)");
  }

  /** Called once in each trial, with that trial's new login. */
  Route route(Tenant direct) throws Exception {
    return Route.direct(direct);
  }

  static Stream<Arguments> trials() {
    return LongStream.range(FIRST_SEED, FIRST_SEED + SEEDS)
        .boxed()
        .flatMap(seed -> Stream.of(Tenants.values()).map(tenants -> Arguments.of(tenants, seed)));
  }

  @SuppressWarnings("EnumOrdinal")
  @ParameterizedTest(name = "{0}, seed {1}")
  @MethodSource("trials")
  void everyBorrowerGetsTheAnswersOfANewConnection(Tenants tenants, long seed) throws Exception {
    server.execute("grant pg_monitor to " + login.user());
    Route route = route(login);
    List<Topic> topics =
        new ArrayList<>(
            Topic.ALL.stream()
                .filter(route.topics().and(topic -> topic.name().matches(TOPICS)))
                .toList());
    assertThat(topics).as("topics to run").isNotEmpty();
    // Neighbouring seeds of Random begin alike, so the seed is scrambled first.
    long scrambled = new SplittableRandom(seed).nextLong();
    Collections.shuffle(topics, new Random(scrambled));
    int kinds = Tenants.values().length;
    long bestReuse = 0;

    // The kinds of tenants deal the topics among them, so that a seed covers every topic.
    for (int i = tenants.ordinal(); i < Math.max(kinds, topics.size()); i += kinds) {
      Topic topic = topics.get(i % topics.size());
      Random random = new Random(new SplittableRandom(scrambled + i).nextLong());
      List<String> names = new ArrayList<>(Catalog.TENANTS);
      Collections.shuffle(names, random);
      boolean common = random.nextInt(3) == 0;
      Episode episode = new Episode(login, route, registries, new Scripts(random, topics), random);
      try {
        episode.run(topic, names.stream().map(name -> tenants.target(name, common)).toList());
      } catch (AssertionError e) {
        throw new AssertionError(
            "%s, seed %d, topic %s. %s".formatted(tenants, seed, topic.name(), e.getMessage()), e);
      }
      bestReuse = Math.max(bestReuse, episode.borrowsPerLogin());
    }

    // A login for each borrower would give the right answers too, and prove nothing.
    assertThat(bestReuse).as("borrows per login").isGreaterThan(10);
  }
}
