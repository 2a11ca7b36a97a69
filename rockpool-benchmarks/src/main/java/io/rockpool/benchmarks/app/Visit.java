package io.rockpool.benchmarks.app;

import io.rockpool.benchmarks.WrongAnswer;
import io.rockpool.benchmarks.contenders.Target;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The parameters of one request, and the answers that {@code tables.sql} has for them. No two
 * tenants have a key in common, so a request that runs as another tenant finds nothing.
 *
 * @param item any number that is not negative, which picks the rows
 */
public record Visit(Target target, int item) {
  /** How many lines each of the first purchases has. */
  public static final int LINES = 3;

  /** How many purchases a history shows, which every customer has from the start. */
  public static final int HISTORY = 3;

  /** Each is in the name of one of a tenant's products. */
  static final List<String> WORDS =
      List.of(
          "anchor",
          "bucket",
          "compass",
          "driftwood",
          "fender",
          "harpoon",
          "lantern",
          "mooring",
          "paddle",
          "snorkel");

  private static final int KEYS_PER_TENANT = 1_000;
  private static final int CUSTOMERS = 40;
  private static final int PRICE_STEP = 7;

  public String tenant() {
    return target.name();
  }

  public long customer() {
    return key(CUSTOMERS);
  }

  /** In another case than the stored one. */
  public String email() {
    return "Customer" + item % CUSTOMERS + "@" + tenant() + ".example";
  }

  public long product() {
    return key(WORDS.size());
  }

  /** Finds {@link #product}. */
  public String word() {
    return WORDS.get(item % WORDS.size());
  }

  public long purchase() {
    return key(CUSTOMERS * HISTORY);
  }

  /** What {@link #purchase} cost. */
  public long total() {
    return IntStream.range(0, LINES).map(k -> PRICE_STEP * ((item + k) % WORDS.size() + 1)).sum();
  }

  private long key(int among) {
    return (long) target.number() * KEYS_PER_TENANT + item % among;
  }

  /** Throws unless a row is this tenant's own, and right. */
  public void check(String owner, boolean right) {
    check(right && tenant().equals(owner));
  }

  public void check(boolean right) {
    WrongAnswer.unless(right, target);
  }
}
