package io.rockpool.internal.session;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.rockpool.internal.target.Login;
import io.rockpool.internal.target.PoolKey;

/** What the sessions of one registry share. Bounded and thread-safe, with no thread of its own. */
public final class Knowledge {
  final Verdicts verdicts = new Verdicts();
  final SchemaChanges changes = new SchemaChanges();
  private final LookupPrice lookupPrice = new LookupPrice();

  /** Only sessions hold these, so there are no more of them than connections. */
  private final Cache<Login, LoginFacts> logins =
      Caffeine.newBuilder().executor(Runnable::run).weakValues().build();

  /** To be read before a login starts, so that its session can tell which changes it has missed. */
  public long loginVersion() {
    return changes.loginVersion();
  }

  /**
   * When the proof of the target's SQL on shared sessions ends, which is not after {@code now} if
   * there is none. It is only a forecast.
   */
  public long provenUntil(PoolKey key, long now) {
    LoginFacts facts = logins.getIfPresent(key.login());
    Proof proof =
        facts == null ? null : facts.prover.namespace(Namespace.Key.of(key.settings(), true)).proof;
    return proof == null ? now : proof.stamp().at() + Stamp.LIFE_NANOS;
  }

  LoginFacts factsOf(Login login) {
    return logins.get(login, unused -> new LoginFacts(lookupPrice));
  }
}
