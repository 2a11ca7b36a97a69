package io.rockpool.internal.session;

/** The most that a SQL text can leave in a session, from least to most. */
enum Effect {
  /** Nothing outlives the transaction. */
  NONE,
  /** Nothing by itself, but it writes rows, which may run triggers and the like. */
  WRITE,
  /** One SET: it needs a reset, but evaluates nothing and so leaves the seed of random(). */
  SETTING,
  /** It may leave state that a reset clears. */
  STATE,
  /** As {@link #STATE}, and it may change what the {@link Catalog} knows. */
  DDL,
  /** It may leave state that only the end of the session clears. */
  LASTING;

  Effect max(Effect other) {
    return compareTo(other) >= 0 ? this : other;
  }
}
