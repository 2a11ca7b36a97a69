package io.rockpool.postgres;

import java.util.HashSet;
import java.util.Set;

/**
 * Follows backends to their exit, past the short wait of whoever closes them. Belongs to one
 * thread.
 */
public final class Exits implements AutoCloseable {
  private final Set<Wire> wires = new HashSet<>();

  /** May be repeated, and must be for a login that had not dialled yet. */
  public void watch(Backend backend) {
    Wire wire = backend.line.wire();
    if (wire != null && wires.add(wire)) {
      wire.watch();
    }
  }

  public boolean areAllGone() {
    return wires.stream().allMatch(Wire::hasExited);
  }

  @Override
  public void close() {
    wires.forEach(Wire::unwatch);
    wires.clear();
  }
}
