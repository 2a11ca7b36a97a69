package io.rockpool.internal.registry;

import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Who has a connection. Others read this without a lock, for messages and statistics only. */
final class Borrower {
  long threadId;
  String thread = "";
  @Nullable String tenant;
  @Nullable Throwable stack;

  /** A stack costs more than the rest of a borrow, so by default only a leak starts the tracing. */
  @SuppressWarnings("ReferenceEquality") // storing a reference costs more than comparing it
  void mark(Registry registry) {
    threadId = Thread.currentThread().getId();
    String name = Thread.currentThread().getName();
    if (thread != name) {
      thread = name;
    }
    tenant = null;
    Long leak = registry.lastLeakAt;
    boolean recent = leak != null && registry.clock.getAsLong() - leak < TimeUnit.HOURS.toNanos(1);
    stack = recent || registry.settings.traceLeaks() ? new Throwable("Borrowed here") : null;
  }
}
