package io.rockpool.micrometer;

import io.rockpool.RegistryStats;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * Lets the meters of one scrape share one snapshot. Micrometer does not say when a scrape starts,
 * but a scrape reads each meter once: so a figure that is read again starts the next.
 */
final class SharedSnapshot {
  /** For readers that ask for one meter now and another later. */
  private static final long MAX_AGE_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final Supplier<RegistryStats> source;
  private final LongSupplier clock;

  // Guarded by this, which is taken before the registry's lock. A snapshot does no I/O.
  private final Set<Object> served = new HashSet<>();
  private @Nullable RegistryStats stats;
  private long takenAt;

  SharedSnapshot(Supplier<RegistryStats> source, LongSupplier clock) {
    this.source = source;
    this.clock = clock;
  }

  /**
   * A function for one meter. It holds this object, which Micrometer itself refers to only weakly,
   * so the meter keeps working when the caller drops the binder.
   */
  ToDoubleFunction<SharedSnapshot> reader(ToDoubleFunction<RegistryStats> figure) {
    Object reader = new Object();
    return unused -> figure.applyAsDouble(snapshotFor(reader));
  }

  private synchronized RegistryStats snapshotFor(Object reader) {
    if (stats == null || served.contains(reader) || clock.getAsLong() - takenAt > MAX_AGE_NANOS) {
      stats = source.get();
      takenAt = clock.getAsLong();
      served.clear();
    }
    served.add(reader);
    return stats;
  }
}
