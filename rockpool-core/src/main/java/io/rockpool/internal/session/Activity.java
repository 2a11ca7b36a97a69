package io.rockpool.internal.session;

import java.util.concurrent.atomic.AtomicInteger;

/** What a borrower has done, as bits. Any of the borrower's threads may add to it. */
final class Activity {
  /** It ran SQL. Unless another bit says otherwise, that SQL was proven to leave nothing. */
  static final int RAN = 1;

  static final int SET_ATTRIBUTE = 1 << 1;
  static final int SET_AUTO_COMMIT = 1 << 2;
  static final int FAILED = 1 << 3;
  static final int WROTE = 1 << 4;

  /** Its SQL looked harmless, but had a name that no lookup has covered. */
  static final int UNKNOWN_NAME = 1 << 5;

  /** Its SQL looked harmless, but had a name that is not plain. */
  static final int RISKY_NAME = 1 << 6;

  static final int RAN_SET = 1 << 7;
  static final int LEFT_STATE = 1 << 8;

  /** The driver changed the session with SQL of its own. */
  static final int TAINTED = 1 << 9;

  /** It got one of the driver's own objects. */
  static final int EXPOSED = 1 << 10;

  /** It met an error that a fresh connection might not have. */
  static final int STALE = 1 << 11;

  /** The server did not find a name, or denied access to it. */
  static final int NOT_FOUND = 1 << 12;

  static final int WRITE_REFUSED = 1 << 13;
  static final int RAN_DDL = 1 << 14;

  /** The connection cannot be used again. */
  static final int RUINED = 1 << 15;

  /** It left state that only the end of the session clears. */
  static final int LASTING = 1 << 16;

  /** It ran something other than a query, which may have ended a transaction. */
  static final int RAN_COMMAND = 1 << 17;

  // These two are work for the end of the current call, and are then taken off again.
  static final int DDL_UNPUBLISHED = 1 << 18;
  static final int SETTINGS_LOST = 1 << 19;

  static final int HARMLESS = RAN | RAN_COMMAND | SET_ATTRIBUTE | SET_AUTO_COMMIT | FAILED;
  static final int UNPROVEN = UNKNOWN_NAME | RISKY_NAME;
  static final int NEEDS_FULL_RESET = RAN_SET | LEFT_STATE | TAINTED | EXPOSED | STALE;

  private final AtomicInteger bits = new AtomicInteger();

  int get() {
    return bits.get();
  }

  void add(int more) {
    int seen = bits.get();
    while ((seen & more) != more && !bits.compareAndSet(seen, seen | more)) {
      seen = bits.get();
    }
  }

  /** Takes the bits off, and returns whether any was set. */
  boolean remove(int some) {
    return (bits.get() & some) != 0 && (bits.getAndUpdate(seen -> seen & ~some) & some) != 0;
  }

  /** Only the thread that returns the connection calls this, after the borrower's last call. */
  void clear() {
    bits.setRelease(0);
  }
}
