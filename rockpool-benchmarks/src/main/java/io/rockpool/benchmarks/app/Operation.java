package io.rockpool.benchmarks.app;

import java.util.List;

/** What the application does for one request. Each is a transaction. */
public enum Operation {
  /** Finds a customer by a {@code citext} address. */
  LOG_IN,
  /** Finds products with {@code pg_trgm}. */
  SEARCH,
  /** Reads a purchase's total from the view, and then its lines with their products. */
  INVOICE,
  /** Reads a customer, and then the first of their purchases. */
  HISTORY,
  /** Updates a customer, which fires both triggers. */
  COUNT_VISIT,
  /** Inserts a purchase, which is audited, and a line. */
  BUY;

  /** Three requests in four only read, and half of all have two statements. */
  public static final List<Operation> USUAL =
      List.of(LOG_IN, INVOICE, SEARCH, COUNT_VISIT, LOG_IN, HISTORY, INVOICE, BUY);

  /** Another application's habits, which nothing is tuned to: three requests in five write. */
  public static final List<Operation> UNTUNED = List.of(HISTORY, BUY, COUNT_VISIT, SEARCH, BUY);

  public boolean writes() {
    return this == COUNT_VISIT || this == BUY;
  }
}
