package io.rockpool.internal.registry;

import java.util.function.LongSupplier;

/** The time that one caller has to get a connection, on the registry's clock. */
record Countdown(LongSupplier clock, long start, long timeoutNanos) {
  long elapsed() {
    return clock.getAsLong() - start;
  }

  long remaining() {
    return timeoutNanos - elapsed();
  }
}
