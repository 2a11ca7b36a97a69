package io.rockpool.differential;

import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.Registries;
import io.rockpool.differential.Trial.Target;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random borrowers run random SQL while the catalog changes at random, and every answer must equal
 * that of a new connection. Three differences are allowed: a custom setting may read '' for NULL, a
 * connection may fail once after a migration from outside, and reads may take ten seconds to notice
 * such a migration.
 *
 * <p>{@code -Drockpool.differential.seeds=50} runs more seeds, starting at {@code
 * rockpool.differential.seed}.
 */
class DifferentialTest {
  private static final long FIRST_SEED = Long.getLong("rockpool.differential.seed", 1);
  private static final int SEEDS = Integer.getInteger("rockpool.differential.seeds", 1);
  private static final int EPISODES = Topic.ALL.size() / Tenants.values().length;

  /** The strings that share one login. */
  enum Tenants {
    ONE(tenant -> new Target("a", "")),
    SCHEMAS(tenant -> new Target(tenant, "")),
    ROWS(tenant -> new Target("a", tenant)),
    SCHEMAS_AND_ROWS(tenant -> new Target(tenant, tenant));

    @SuppressWarnings("ImmutableEnumChecker") // an unmodifiable list of records
    final List<Target> targets;

    Tenants(Function<String, Target> target) {
      targets = Catalog.TENANTS.stream().map(target).toList();
    }
  }

  @RegisterExtension final Registries registries = new Registries();
  private final PostgresServer server = PostgresServer.shared();
  private final Tenant login = server.newTenantWithDatabase();

  @AfterEach
  void dropDatabase() {
    server.execute("drop database " + login.database() + " with (force)");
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
    Trial trial = new Trial(login, tenants.targets, registries, seed);
    List<Topic> topics = new ArrayList<>(Topic.ALL);
    Collections.shuffle(topics, new Random(seed));
    Collections.rotate(topics, tenants.ordinal() * EPISODES); // so that a seed covers every topic
    for (int i = 0; i < EPISODES; i++) {
      try {
        trial.episode(topics.get(i));
      } catch (AssertionError e) {
        throw new AssertionError(
            "%s, seed %d, episode %d. %s".formatted(tenants, seed, i + 1, e.getMessage()), e);
      }
    }
    assertThat(trial.returnsWithReset).as("returns with a reset").isPositive();
    assertThat(trial.returnsWithoutReset).as("returns without one").isPositive();
  }
}
