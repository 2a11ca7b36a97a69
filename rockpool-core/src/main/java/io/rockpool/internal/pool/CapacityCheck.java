package io.rockpool.internal.pool;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.OptionalInt;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Decides when to ask a server how many connections it has free. A process that has all it needs is
 * never refused, and would otherwise keep newcomers out of a full server without knowing.
 *
 * <p>Only our own logins can fill the server unnoticed, so we ask once after each series of them,
 * and keep asking while we hold more than is left. Needs the lock, except for {@link #tryStart}.
 */
final class CapacityCheck {
  private static final long EVERY = SECONDS.toNanos(2);

  /** A pooler never answers, and may keep the question in its queue. */
  private static final long AFTER_NO_ANSWER = SECONDS.toNanos(60);

  /** The housekeeper sets this, and the next borrower to return a connection there clears it. */
  private final AtomicBoolean due = new AtomicBoolean();

  private long notBefore;
  private long askedAt;
  private boolean tight;

  CapacityCheck(long now) {
    notBefore = now + EVERY;
    askedAt = now;
  }

  void review(Server server, long now) {
    if (now - notBefore >= 0 && (tight || server.grantedAt - askedAt >= 0) && isBusy(server)) {
      notBefore = now + EVERY;
      due.set(true);
    }
  }

  private static boolean isBusy(Server server) {
    return server.budget.slots.stream().filter(slot -> slot.state() == Slot.BORROWED).count() > 1;
  }

  boolean tryStart() {
    return due.get() && due.compareAndSet(true, false);
  }

  void found(OptionalInt free, int held, long now) {
    askedAt = now;
    tight = free.orElse(held) < held;
    if (free.isEmpty()) {
      notBefore = now + AFTER_NO_ANSWER;
    }
  }
}
