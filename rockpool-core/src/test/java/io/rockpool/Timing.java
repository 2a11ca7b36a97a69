package io.rockpool;

import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;

/**
 * Times a few ways to do one thing, for docs/performance.md. The tests that use it are opt-in. Run
 * them with {@code _JAVA_OPTIONS=-XX:TieredStopAtLevel=4}, because tests otherwise run without the
 * optimising compiler.
 */
public final class Timing {
  public static final String ENABLED = "rockpool.test.timing";

  private static final int ROUNDS = 15;

  /** One call of the thing that is timed. */
  public interface Way {
    void run(int call) throws Exception;
  }

  private Timing() {}

  /** Lets the ways take turns, and prints each one's time per call in its median round. */
  public static void print(int callsPerRound, Map<String, Way> ways) throws Exception {
    Map<String, long[]> nanos = new TreeMap<>();
    for (int round = 0; round < ROUNDS; round++) {
      for (Map.Entry<String, Way> way : ways.entrySet()) {
        long start = System.nanoTime();
        for (int call = 0; call < callsPerRound; call++) {
          way.getValue().run(call);
        }
        nanos.computeIfAbsent(way.getKey(), name -> new long[ROUNDS])[round] =
            System.nanoTime() - start;
      }
    }
    nanos.forEach(
        (name, rounds) -> {
          Arrays.sort(rounds);
          System.out.printf(
              "%s: %.2f us per call%n", name, rounds[ROUNDS / 2] / 1e3 / callsPerRound);
        });
  }
}
