package io.rockpool.pool;

import io.rockpool.target.Target;
import java.util.Collections;

/** Keeps work away from one database on some servers, whatever the login. Compared by identity. */
public final class Fence {
  private final Target around;

  public Fence(Target around) {
    this.around = around;
  }

  boolean covers(Pool pool) {
    return pool.target.database().equals(around.database())
        && !Collections.disjoint(pool.target.hosts(), around.hosts());
  }
}
