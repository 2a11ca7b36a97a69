package io.rockpool.internal.target;

import org.jspecify.annotations.Nullable;

/**
 * The identity of a target, which has one pool.
 *
 * <p>A pool is looked up by what its string says, before the application's {@code perTarget} has
 * run. So keys are equal when their strings are, while {@link #login} and {@link #settings} say
 * what the connections really get, driver properties included.
 */
public final class PoolKey {
  private final Login login;
  private final SessionSettings settings;

  /** The key with the driver properties applied, or null if they change nothing. */
  private final @Nullable PoolKey applied;

  private final boolean perCaller;

  public PoolKey(Login login, SessionSettings settings) {
    this(login, settings, null, false);
  }

  private PoolKey(
      Login login, SessionSettings settings, @Nullable PoolKey applied, boolean perCaller) {
    this.login = login;
    this.settings = settings;
    this.applied = applied;
    this.perCaller = perCaller;
  }

  /** Returns a key that equals this one, for connections that log in as the other says. */
  public PoolKey connectingAs(PoolKey other) {
    return new PoolKey(login, settings, other, false);
  }

  /** Returns a key that no string alone leads to, not even one that spells the same out. */
  public PoolKey perCaller() {
    return new PoolKey(login, settings, null, true);
  }

  public boolean isPerCaller() {
    return perCaller;
  }

  public Login login() {
    return applied == null ? login : applied.login;
  }

  public SessionSettings settings() {
    return applied == null ? settings : applied.settings;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof PoolKey that
        && login.equals(that.login)
        && settings.equals(that.settings)
        && perCaller == that.perCaller;
  }

  @Override
  public int hashCode() {
    return 31 * login.hashCode() + settings.hashCode();
  }

  @Override
  public String toString() {
    return "PoolKey[hidden]";
  }
}
