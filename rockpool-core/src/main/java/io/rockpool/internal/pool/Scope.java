package io.rockpool.internal.pool;

import io.rockpool.internal.target.Target;

/** What one of the server's own connection limits applies to. */
public enum Scope {
  SERVER,
  ROLE,
  DATABASE;

  /** Targets on one server with equal names here count against the same limit. */
  String nameOf(Target target) {
    return switch (this) {
      case SERVER -> "";
      case ROLE -> target.user();
      case DATABASE -> target.database();
    };
  }
}
