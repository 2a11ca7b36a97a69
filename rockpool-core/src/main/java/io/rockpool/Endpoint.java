package io.rockpool;

/**
 * What answers at a target's address.
 *
 * @see TargetSettings#connectsTo
 */
public enum Endpoint {
  /**
   * The server, or a proxy that keeps each client on a backend of its own. Saying this of a pooler
   * in transaction mode lets tenants see each other's data.
   */
  DIRECT,

  /** A pooler, in any mode. Each transaction then carries its own settings. */
  POOLER
}
