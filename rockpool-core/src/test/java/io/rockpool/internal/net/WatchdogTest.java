package io.rockpool.internal.net;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

class WatchdogTest {
  @Test
  void aCheckThatWasLostToAnErrorIsReplaced() throws Exception {
    AtomicBoolean failed = new AtomicBoolean();
    try (Socket socket = new Socket();
        Network network =
            new Network(
                InetAddress::getAllByName,
                (task, name) -> {
                  if (name.equals("rockpool-network") && !failed.getAndSet(true)) {
                    throw new OutOfMemoryError("unable to create native thread");
                  }
                  return new Thread(task, name);
                })) {
      long start = System.nanoTime();
      while (!socket.isClosed() && System.nanoTime() - start < Duration.ofSeconds(5).toNanos()) {
        var unused = network.watchdog.watch(socket, start);
        LockSupport.parkNanos(Duration.ofMillis(20).toNanos());
      }

      assertThat(failed).isTrue();
      assertThat(socket.isClosed()).isTrue();
    }
  }
}
