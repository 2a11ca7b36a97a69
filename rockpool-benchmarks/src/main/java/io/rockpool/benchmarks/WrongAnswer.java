package io.rockpool.benchmarks;

/** A request got an answer that is wrong, or another tenant's. It fails the whole run. */
public final class WrongAnswer extends RuntimeException {
  private static final long serialVersionUID = 1;

  private WrongAnswer(Object tenant) {
    super("Wrong answer for " + tenant);
  }

  public static void unless(boolean right, Object tenant) {
    if (!right) {
      throw new WrongAnswer(tenant);
    }
  }
}
