package io.rockpool.internal.target;

/**
 * The identity of a login: the hosts, database, user, secrets and the parameters that are fixed at
 * login. It decides which physical connections could serve a target.
 *
 * <p>It is 128 bits of a keyed hash, so it holds no secret and means nothing outside its registry.
 */
public record Login(long high, long low) {
  @Override
  public String toString() {
    return "Login[hidden]";
  }
}
