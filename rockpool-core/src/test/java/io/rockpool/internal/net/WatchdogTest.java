package io.rockpool.internal.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

class WatchdogTest {
  @Test
  void onlyALateWriteTakesAWorker() throws Exception {
    AtomicInteger workers = new AtomicInteger();
    try (Socket inTime = new Socket();
        Socket late = new Socket();
        Network network =
            new Network(
                InetAddress::getAllByName,
                (task, name) -> {
                  workers.addAndGet(name.equals("rockpool-network") ? 1 : 0);
                  return new Thread(task, name);
                })) {
      long now = System.nanoTime();
      try (var unused = network.watchdog.watch(inTime, now + Duration.ofHours(1).toNanos());
          var unusedToo = network.watchdog.watch(late, now + Duration.ofMillis(300).toNanos())) {
        await().until(late::isClosed);
      }

      assertThat(inTime.isClosed()).isFalse();
      assertThat(workers).as("after six checks").hasValueBetween(1, 2);
    }
  }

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
