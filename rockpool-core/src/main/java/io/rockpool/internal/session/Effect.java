package io.rockpool.internal.session;

/** The most that a SQL text shows that it can leave in a session, from least to most. */
enum Effect {
  /** Nothing, if its names are proven plain. */
  NONE,
  /** It writes rows or advances a sequence, which a light reset undoes if its names are plain. */
  WRITE,
  /** One SET. It needs a full reset, but evaluates nothing and so leaves the seed of random(). */
  SETTING,
  /** It may leave anything that a full reset clears. */
  STATE;

  Effect max(Effect other) {
    return compareTo(other) >= 0 ? this : other;
  }
}
