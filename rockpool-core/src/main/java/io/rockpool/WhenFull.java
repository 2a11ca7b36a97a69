package io.rockpool;

/** What happens to a new target when the registry is full and every pool is active. */
public enum WhenFull {
  /** Fail with a {@link java.sql.SQLTransientException}, before any I/O. */
  REJECT,
  /** Admit it with a warning, and trim back as pools go inactive. */
  OVERFLOW
}
