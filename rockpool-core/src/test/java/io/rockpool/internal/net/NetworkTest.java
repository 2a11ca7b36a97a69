package io.rockpool.internal.net;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

class NetworkTest {
  /** Such a task closes a connection after an error, so losing it leaves a transaction open. */
  @Test
  void aTaskRunsAfterTheHeapHasBeenFull() throws Exception {
    Process child =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx16m",
                "-XX:+UseSerialGC",
                "-cp",
                System.getProperty("java.class.path"),
                FullHeap.class.getName())
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .start();
    try {
      assertThat(child.waitFor(60, SECONDS)).isTrue();
      assertThat(child.exitValue()).isZero();
    } finally {
      child.destroyForcibly();
    }
  }

  /** Keeps the heap full for longer than an idle thread of the network's lives. */
  static final class FullHeap {
    private static Object[] chain;

    public static void main(String[] arguments) throws InterruptedException {
      Network network = new Network(InetAddress::getAllByName, Thread::new);
      boolean ranBefore = runsTask(network);
      Thread.sleep(100);
      for (long end = System.nanoTime() + SECONDS.toNanos(2); System.nanoTime() - end < 0; ) {
        try {
          chain = new Object[] {chain};
        } catch (OutOfMemoryError full) {
          // The loop goes on, so that whatever the collector frees is taken again.
        }
      }
      chain = null;
      System.exit(ranBefore && runsTask(network) ? 0 : 1);
    }

    private static boolean runsTask(Network network) throws InterruptedException {
      CountDownLatch ran = new CountDownLatch(1);
      var unused = network.schedule(ran::countDown, 0);
      return ran.await(5, SECONDS);
    }
  }
}
