package io.rockpool.internal.pool;

import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * Counts a pool's open handles without knowing them.
 *
 * <p>Handles opened at about the same time share one {@link Pin}, which only they hold strongly.
 * Once it is collected, whatever is still counted on it has leaked.
 *
 * <p>{@link #tryPin} and {@link Pin#release} take no lock; the rest needs it. A pinner counts
 * itself and then checks that its batch is still current, while {@link #seal} ends the batch before
 * anyone counts. So either the count sees the pinner, or the pinner backs out.
 */
public final class Pins {
  private volatile @Nullable Batch current;

  /** Every batch that may have handles, newest first, the current one included. */
  private volatile @Nullable Batch batches;

  private int leaked;

  /** Returns null if there is no current batch, and the caller must then ask under the lock. */
  @Nullable Pin tryPin() {
    Batch batch = current;
    Pin pin = batch == null ? null : batch.get();
    if (pin == null) {
      return null;
    }
    pin.opened.increment();
    if (current != batch) {
      pin.release();
      return null;
    }
    return pin;
  }

  /** Always succeeds. Lock-free pins are possible afterwards only if {@code share} is set. */
  Pin pin(boolean share) {
    Pin pin = tryPin();
    if (pin == null) {
      pin = new Pin();
      pin.opened.increment();
      prune();
      Batch batch = new Batch(pin, batches);
      batches = batch;
      current = share ? batch : null;
    }
    return pin;
  }

  void seal() {
    current = null;
  }

  /** Needs no lock. */
  boolean isEmpty() {
    return batches == null;
  }

  /** Counts the open handles. After {@link #seal}, the count is never too low. */
  int count() {
    int total = 0;
    for (Batch batch = batches; batch != null; batch = batch.older) {
      total += batch.refersTo(null) ? 0 : batch.open();
    }
    return total;
  }

  /** Drops the batches that are finished or collected. */
  private void prune() {
    Batch kept = null;
    for (Batch batch = batches; batch != null; batch = batch.older) {
      boolean collected = batch.refersTo(null);
      int open = batch.open();
      if (!collected && (open > 0 || batch == current)) {
        kept = batch;
        continue;
      }
      leaked += open;
      if (kept == null) {
        batches = batch.older;
      } else {
        kept.older = batch.older;
      }
    }
  }

  /** Returns how many handles have been collected without being closed since the last call. */
  int takeLeaked() {
    prune();
    int found = leaked;
    leaked = 0;
    return found;
  }

  /** What an open handle holds. */
  public static final class Pin {
    private final LongAdder opened = new LongAdder();
    private final LongAdder closed = new LongAdder();

    private Pin() {}

    void release() {
      try {
        closed.increment();
      } finally {
        Reference.reachabilityFence(this);
      }
    }
  }

  private static final class Batch extends WeakReference<Pin> {
    private final LongAdder opened;
    private final LongAdder closed;
    private @Nullable Batch older;

    Batch(Pin pin, @Nullable Batch older) {
      super(pin);
      this.opened = pin.opened;
      this.closed = pin.closed;
      this.older = older;
    }

    int open() {
      // The sums are not atomic. Both only grow, so reading the closes first errs on the high side.
      long closes = closed.sum();
      return (int) (opened.sum() - closes);
    }
  }
}
