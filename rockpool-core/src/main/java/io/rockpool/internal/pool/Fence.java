package io.rockpool.internal.pool;

import io.rockpool.internal.target.Target;

/**
 * Keeps work away from one database on some servers, whatever the login. Each drain has its own.
 */
public final class Fence {
  private final Target around;

  public Fence(Target around) {
    this.around = around;
  }

  public boolean covers(Pool pool) {
    return pool.target.database().equals(around.database())
        && pool.target.hosts().stream()
            .anyMatch(
                host ->
                    around.hosts().contains(host)
                        && around.share(host).equals(pool.target.share(host)));
  }
}
