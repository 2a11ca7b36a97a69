package io.rockpool;

import java.util.concurrent.Callable;
import java.util.concurrent.Future;

/**
 * Runs work whose end nobody awaits, such as a test server's loop that ends when its socket closes.
 */
public final class Background {
  private Background() {}

  public static void run(Callable<?> work) {
    Future<?> unused = Support.inThread(work);
  }
}
