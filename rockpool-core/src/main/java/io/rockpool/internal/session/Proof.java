package io.rockpool.internal.session;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * What one catalog lookup found. A name is <em>plain</em> if nothing that it leads to can change
 * the session: no user's function, no built-in that sets state, and no foreign table.
 *
 * @param plain for each name that was looked up, whether it is plain
 * @param riskySymbols the operators and casts that are not plain, as {@link Names#symbolsOf} gives
 *     them
 */
record Proof(Map<Name, Boolean> plain, List<Integer> riskySymbols, long schemaVersion, long at) {
  /** How long DDL from outside the registry can go unnoticed. */
  static final long LIFE_NANOS = TimeUnit.SECONDS.toNanos(10);

  enum Finding {
    PLAIN,
    RISKY,
    UNKNOWN
  }

  boolean holds(long currentVersion, long now) {
    return schemaVersion == currentVersion && now - at < LIFE_NANOS;
  }

  Set<Name> names() {
    return plain.keySet();
  }

  Finding judge(Names names) {
    for (int symbols : riskySymbols) {
      if ((names.symbols() & symbols) == symbols) {
        return Finding.RISKY;
      }
    }
    Finding finding = Finding.PLAIN;
    for (Name name : names.all()) {
      Boolean known = plain.get(name);
      if (known == null) {
        finding = Finding.UNKNOWN;
      } else if (!known) {
        return Finding.RISKY;
      }
    }
    return finding;
  }
}
