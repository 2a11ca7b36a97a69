package io.rockpool.internal.target;

/**
 * The identity of a login: the hosts, database, user, secrets, the parameters that are fixed at
 * login, and the names of the session settings without their values. Targets with equal logins may
 * share physical connections.
 *
 * <p>It is 128 bits of a keyed hash, so it holds no secret and means nothing outside its registry.
 */
public record Login(long high, long low) {
  @Override
  public String toString() {
    return "Login[hidden]";
  }
}
