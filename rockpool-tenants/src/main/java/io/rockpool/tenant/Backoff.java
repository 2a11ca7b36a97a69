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

  private final long pauseNanos;

  /** When the next attempt may begin; null while nothing is failing. */
  private final AtomicReference<@Nullable Long> retryAt = new AtomicReference<>();

  Backoff(Duration pause) {
    this.pauseNanos = pause.toNanos();
  }

  boolean isPausing(long now) {
    Long at = retryAt.get();
    return at != null && now - at < 0;
  }

  /** Whether the caller may try now. If so, it must report how that went. */
  boolean tryBegin(long now) {
    Long at = retryAt.get();
    return at == null || (now - at >= 0 && retryAt.compareAndSet(at, now + ATTEMPT_NANOS));
  }

  /** Returns whether this is the first failure since a success. */
  boolean failed(long now) {
    return retryAt.getAndSet(now + pauseNanos) == null;
  }

  void succeeded() {
    if (retryAt.get() != null) {
      retryAt.set(null);
    }
  }
}
