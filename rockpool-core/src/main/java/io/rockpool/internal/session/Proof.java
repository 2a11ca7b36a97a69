package io.rockpool.internal.session;

import java.util.List;
import java.util.Set;

/**
 * What a catalog lookup found for one namespace. A name is <em>plain</em> if nothing that it leads
 * to can change the session: no user's function, no built-in that sets state, and no foreign table.
 *
 * @param asked the names that were looked up
 * @param risky those of them that are not plain
 * @param riskySymbols the operators and casts that are not plain, as {@link Names#symbolsOf} gives
 *     them
 * @param meaning a hash of the objects that the names were found to stand for
 */
record Proof(
    Set<Name> asked, Set<Name> risky, List<Integer> riskySymbols, long meaning, Stamp stamp) {
  enum Finding {
    PLAIN,
    RISKY,
    UNKNOWN
  }

  /** Finds every text risky, because each has all of no symbols. */
  static Proof ofNothing(Stamp stamp) {
    return new Proof(Set.of(), Set.of(), List.of(0), 0, stamp);
  }

  Finding judge(Names names) {
    for (int symbols : riskySymbols) {
      if ((names.symbols() & symbols) == symbols) {
        return Finding.RISKY;
      }
    }
    Finding finding = Finding.PLAIN;
    for (Name name : names.all()) {
      if (risky.contains(name)) {
        return Finding.RISKY;
      } else if (!asked.contains(name)) {
        finding = Finding.UNKNOWN;
      }
    }
    return finding;
  }
}
