package io.rockpool;

/**
 * Why a session got a full reset, which drops its prepared statements.
 *
 * @see RegistryStats.Totals#resetsByReason
 */
public enum ResetReason {
  /** The borrower changed a setting that plans remember, such as the schema or {@code work_mem}. */
  SETTING,
  /** It ran DDL. */
  DDL,
  /** It unwrapped one of the driver's own objects. */
  UNWRAP,
  /** It met an error that an outdated statement could have caused. */
  ERROR,
  /**
   * It ran other SQL that is not ordinary, such as {@code PREPARE}, {@code DO} or {@code 'now'}.
   */
  OTHER_SQL,
  /** A function or view of the database uses prepared statements. The log names it. */
  DATABASE,
  /** The target has {@link SessionReset#ALWAYS}. */
  ALWAYS
}
