package io.rockpool.testkit;

import java.util.concurrent.Callable;

/** The kit's own failures are unchecked, so that no test mistakes one for the product's. */
final class Unchecked {
  interface Action {
    void run() throws Exception;
  }

  private Unchecked() {}

  static <T> T get(Callable<T> work) {
    try {
      return work.call();
    } catch (RuntimeException e) {
      throw e;
    } catch (Exception e) {
      if (e instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      throw new IllegalStateException(e.getMessage(), e);
    }
  }

  static void run(Action work) {
    get(
        () -> {
          work.run();
          return true;
        });
  }
}
