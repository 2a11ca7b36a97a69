package io.rockpool;

import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.internal.pool.Audit;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Builds registries on a clock that a test can push forward, and audits and closes them after each
 * test. Use it as {@code @RegisterExtension final Registries registries = new Registries();}.
 */
public final class Registries implements AfterEachCallback {
  private final List<PoolRegistry> built = new CopyOnWriteArrayList<>();
  private final AtomicLong skipped = new AtomicLong();

  public PoolRegistry build() {
    return build(builder -> {});
  }

  /** The defaults, except that closing does not wait for borrowers. */
  public PoolRegistry build(Consumer<PoolRegistry.Builder> settings) {
    PoolRegistry.Builder builder =
        PoolRegistry.builder()
            .closeTimeout(Duration.ZERO)
            .clock(() -> System.nanoTime() + skipped.get());
    settings.accept(builder);
    PoolRegistry registry = builder.build();
    built.add(registry);
    return registry;
  }

  /** Lets this much time pass at once, with no housekeeping. Socket deadlines do not notice. */
  public void skip(Duration time) {
    skipped.addAndGet(time.toNanos());
  }

  /** Lets this much time pass at once, with housekeeping before and after. */
  public void advance(Duration time) {
    sweep();
    skip(time);
    sweep();
  }

  /** Does now what the housekeeper would do within a second. */
  public void sweep() {
    built.forEach(registry -> registry.registry.housekeeper.sweep(true));
  }

  /** Checks the state machine's invariants. Safe while other threads use the registry. */
  public static void audit(PoolRegistry registry) {
    Audit.check(registry.registry.pools, registry.registry.settings.poolLimits());
  }

  /** Counts the waiters without taking the lock. */
  public static int waiting(PoolRegistry registry) {
    return registry.registry.pools.waiting();
  }

  /** Counts the callers that the state machine takes to be waiting or logging in. */
  public static int requests(PoolRegistry registry) {
    return Audit.requests(registry.registry.pools);
  }

  @Override
  public void afterEach(ExtensionContext context) {
    try {
      built.forEach(Registries::audit);
    } finally {
      built.forEach(PoolRegistry::close);
    }
    for (PoolRegistry registry : built) {
      audit(registry);
      assertThat(registry.registry.pools.slots()).as("slots left after close").isEmpty();
    }
    built.clear();
  }
}
