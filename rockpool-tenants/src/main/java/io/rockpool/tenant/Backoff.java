package io.rockpool.tenant;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Spares callers the wait for something that is failing. After a failure nobody tries for a pause,
 * and then one caller at a time does. Thread-safe.
 */
final class Backoff {
  static final Duration PAUSE = Duration.ofSeconds(5);

  /** An attempt that never reports back, as after an Error, holds up the next for this long. */
  private static final long ATTEMPT_NANOS = Duration.ofSeconds(30).toNanos();

  /** The time at which the next attempt may begin. */
  private record Retry(long at) {}

  private final long pauseNanos;

  /** Null while nothing is failing. */
  private final AtomicReference<@Nullable Retry> retry = new AtomicReference<>();

  Backoff(Duration pause) {
    this.pauseNanos = pause.toNanos();
  }

  boolean isPausing(long now) {
    Retry next = retry.get();
    return next != null && now - next.at < 0;
  }

  /** Whether the caller may try now. If so, it must report how that went. */
  boolean tryBegin(long now) {
    Retry next = retry.get();
    return next == null
        || (now - next.at >= 0 && retry.compareAndSet(next, new Retry(now + ATTEMPT_NANOS)));
  }

  /** Returns whether this is the first failure since a success. */
  boolean failed(long now) {
    return retry.getAndSet(new Retry(now + pauseNanos)) == null;
  }

  void succeeded() {
    if (retry.get() != null) {
      retry.set(null);
    }
  }
}
