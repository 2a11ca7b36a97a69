package io.rockpool.differential;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rockpool.testkit.PgBouncer;
import io.rockpool.testkit.PgBouncer.Mode;
import io.rockpool.testkit.SecondClient;
import io.rockpool.testkit.Tenant;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.io.TempDir;

/** The differential test behind PgBouncer, whose backends another client then searches. */
class PooledDifferentialTest {
  private static final int BACKENDS = 3;

  /**
   * In most of these a borrower expects what a function has set to outlast its transaction. Behind
   * any pooler the next transaction resets that. A role's new default does not reach a pooler's
   * backends.
   */
  private static final Set<String> NEED_A_SESSION =
      Set.of("trigger", "errors", "memoizing-policy", "role-default");

  abstract static class BehindPgBouncer extends DifferentialTest {
    @TempDir Path directory;
    private final Mode mode;
    private PgBouncer pooler;
    private Tenant front;

    BehindPgBouncer(Mode mode) {
      this.mode = mode;
    }

    @Override
    Route route(Tenant direct) throws Exception {
      assumeTrue(PgBouncer.isInstalled(), "pgbouncer is not installed");
      pooler =
          new PgBouncer(
              directory,
              List.of(direct),
              Map.of("default_pool_size", mode == Mode.SESSION ? 20 : BACKENDS));
      front = pooler.front(direct, mode);
      return new Route(front, topic -> !NEED_A_SESSION.contains(topic.name()), false);
    }

    @AfterEach
    void searchTheBackends() throws Exception {
      if (pooler != null) {
        try (PgBouncer closing = pooler;
            SecondClient second = new SecondClient(front, BACKENDS, "app.tenant")) {
          assertThat(second.leftovers()).isEmpty();
        }
      }
    }
  }

  @Nested
  class InSessionMode extends BehindPgBouncer {
    InSessionMode() {
      super(Mode.SESSION);
    }
  }

  @Nested
  class InTransactionMode extends BehindPgBouncer {
    InTransactionMode() {
      super(Mode.TRANSACTION);
    }
  }
}
