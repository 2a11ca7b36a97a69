package io.rockpool.internal.sql;

import java.util.concurrent.atomic.AtomicInteger;

/** What a borrower has done, as bits. Any of the borrower's threads may add to it. */
public final class Activity {
  // These leave nothing on the server. Unless another bit says more, SQL was a plain read.
  public static final int RAN = 1;
  public static final int SET_ATTRIBUTE = 1 << 1;
  public static final int SET_AUTO_COMMIT = 1 << 2;
  public static final int FAILED = 1 << 3;

  /** It chose a transaction's mode, or did something that others see once that ends. */
  public static final int STEERED = 1 << 4;

  // These look at state that a light reset may have kept.
  public static final int READ_SEQUENCE = 1 << 5;
  public static final int READ_PREPARED = 1 << 22;

  // These need the light reset.
  public static final int WROTE = 1 << 6;
  public static final int CALLED = 1 << 7;

  /**
   * It called a function by its name. Unless it is {@link #CALLED} too, that function only reads.
   */
  public static final int NAMED = 1 << 23;

  public static final int SET_CUSTOM = 1 << 8;
  public static final int SET_ISOLATION = 1 << 9;

  /** It set something for its session, and not just for a transaction. */
  public static final int SET_SESSION = 1 << 10;

  /** It left what should not wait for the next borrower: a lock, a timeout or a subscription. */
  public static final int HOLDS = 1 << 11;

  /** The server did not find a name, or denied access to it. */
  public static final int NOT_FOUND = 1 << 12;

  // These need the full reset.
  public static final int SET_PLANNED = 1 << 13;
  public static final int RAN_DDL = 1 << 14;
  public static final int RAN_OTHER = 1 << 15;

  /** It got one of the driver's own objects. */
  public static final int EXPOSED = 1 << 16;

  /** It met an error that a fresh connection might not have. */
  public static final int STALE = 1 << 17;

  // These may end the connection.
  public static final int WRITE_REFUSED = 1 << 18;
  public static final int RUINED = 1 << 19;

  /** It left state that only the end of the session clears. */
  public static final int LASTING = 1 << 20;

  /** This is work for the end of the current call, and is then taken off again. */
  public static final int DDL_UNPUBLISHED = 1 << 21;

  public static final int NEEDS_FULL_RESET = SET_PLANNED | RAN_DDL | RAN_OTHER | EXPOSED | STALE;

  /** With any of these, anything may have happened to the session. */
  public static final int BEYOND_READING =
      WROTE | CALLED | NAMED | SET_SESSION | HOLDS | NEEDS_FULL_RESET;

  public static final int NEEDS_RESET = BEYOND_READING | SET_CUSTOM | SET_ISOLATION;

  private final AtomicInteger bits = new AtomicInteger();

  public int get() {
    return bits.get();
  }

  public void add(int more) {
    int seen = bits.get();
    while ((seen & more) != more && !bits.compareAndSet(seen, seen | more)) {
      seen = bits.get();
    }
  }

  /** Takes the bits off, and returns whether any was set. */
  public boolean remove(int some) {
    return (bits.get() & some) != 0 && (bits.getAndUpdate(seen -> seen & ~some) & some) != 0;
  }

  /** Only the thread that returns the connection calls this, after the borrower's last call. */
  public void clear() {
    bits.setRelease(0);
  }
}
