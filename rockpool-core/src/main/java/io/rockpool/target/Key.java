package io.rockpool.target;

/** A pool's identity: 128 bits of a keyed hash, meaningless outside the registry that made it. */
public record Key(long high, long low) {
  @Override
  public String toString() {
    return "Key[hidden]";
  }
}
