package io.rockpool.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class RelayTest {
  private final ServerSocket target = listen();
  private final Relay relay = Relay.to(target.getLocalPort());

  @AfterEach
  void close() throws IOException {
    relay.close();
    target.close();
  }

  @Test
  void theServerCanAnswerAtLengthAfterTheClientsHalfClose() throws IOException {
    byte[] answer = new byte[16 << 20];
    new Random(1).nextBytes(answer);
    try (Socket client = dial();
        Socket server = target.accept()) {
      client.shutdownOutput();
      assertThat(server.getInputStream().read()).isEqualTo(-1);
      assertSilent(client);
      var sent =
          CompletableFuture.runAsync(
              () ->
                  Unchecked.run(
                      () -> {
                        server.getOutputStream().write(answer);
                        server.shutdownOutput();
                      }));
      assertThat(client.getInputStream().readAllBytes()).isEqualTo(answer);
      sent.join();
    }
  }

  @Test
  void frozenBytesArriveAfterTheThawAndACutEndsBothSides() throws IOException {
    try (Socket client = dial();
        Socket server = target.accept()) {
      relay.freeze();
      client.getOutputStream().write(7);
      assertSilent(server);
      relay.thaw();
      assertThat(server.getInputStream().read()).isEqualTo(7);
      relay.cut();
      assertThat(client.getInputStream().read()).isEqualTo(-1);
      assertThat(server.getInputStream().read()).isEqualTo(-1);
    }
  }

  @Test
  void newConnectionsAreStalledRefusedAndPassedElsewhereOnOnePort() throws IOException {
    relay.stall();
    try (Socket client = dial()) {
      assertSilent(client);
      await().until(() -> relay.open() == 1);
    }
    await().until(() -> relay.open() == 0);
    relay.refuse();
    assertThatThrownBy(this::dial).isInstanceOf(ConnectException.class);
    relay.pass();
    try (ServerSocket other = listen()) {
      relay.retarget(other.getLocalPort());
      try (Socket client = dial();
          Socket server = other.accept()) {
        send(client, server, 1);
      }
    }
    assertThat(relay.accepted()).isEqualTo(2);
  }

  @Test
  void delayAndDripHoldBytesBackAndRoundTripsAreCounted() throws IOException {
    try (Socket client = dial();
        Socket server = target.accept()) {
      relay.delay(Duration.ofMillis(20));
      assertThat(send(client, server, 1)).isGreaterThanOrEqualTo(Duration.ofMillis(20));
      assertThat(send(server, client, 1)).isGreaterThanOrEqualTo(Duration.ofMillis(20));
      relay.delay(Duration.ZERO);
      relay.drip(Duration.ofMillis(5));
      send(client, server, 1);
      send(client, server, 1);
      assertThat(send(server, client, 11)).isGreaterThanOrEqualTo(Duration.ofMillis(50));
      assertThat(relay.roundTrips()).isEqualTo(2);
    }
  }

  private static ServerSocket listen() {
    return Unchecked.get(() -> new ServerSocket(0, 8, InetAddress.getLoopbackAddress()));
  }

  private Socket dial() throws IOException {
    return new Socket(InetAddress.getLoopbackAddress(), relay.port());
  }

  private static Duration send(Socket from, Socket to, int bytes) throws IOException {
    long start = System.nanoTime();
    from.getOutputStream().write(new byte[bytes]);
    assertThat(to.getInputStream().readNBytes(bytes)).hasSize(bytes);
    return Duration.ofNanos(System.nanoTime() - start);
  }

  private static void assertSilent(Socket socket) throws IOException {
    socket.setSoTimeout(50);
    assertThatThrownBy(socket.getInputStream()::read).isInstanceOf(SocketTimeoutException.class);
    socket.setSoTimeout(0);
  }
}
