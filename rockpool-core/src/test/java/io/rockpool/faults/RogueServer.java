package io.rockpool.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rockpool.Background;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/**
 * A loopback server that passes everything on to a real one until it is told to misbehave. It ends
 * TLS itself, whether the client asks for it first or starts it at once.
 */
public final class RogueServer implements AutoCloseable {
  private static final int SSL_REQUEST = 80877103;
  private static final int TLS_HANDSHAKE = 0x16;
  private static SSLContext tls;

  private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();

  /** Keeps each SSLSocket from its finalizer, which would close it. */
  private final Set<Socket> streams = ConcurrentHashMap.newKeySet();

  private final AtomicReference<Script> next = new AtomicReference<>();
  private final AtomicInteger plainLogins = new AtomicInteger();
  private final AtomicInteger endedByServer = new AtomicInteger();
  private final int realPort;
  private volatile Duration tlsDelay = Duration.ZERO;

  /** What the server does in place of an answer. The connection stays open afterwards. */
  public interface Script {
    void run(InputStream in, OutputStream out) throws Exception;
  }

  public RogueServer(int realPort) throws IOException {
    this.realPort = realPort;
    Background.run(
        () -> {
          while (true) {
            Socket client = listener.accept();
            sockets.add(client);
            Background.run(() -> serve(client));
          }
        });
  }

  public int port() {
    return listener.getLocalPort();
  }

  /** Answers the next startup packet or request, on any connection, with the script. */
  public void answerNextWith(Script script) {
    next.set(script);
  }

  public int plainLogins() {
    return plainLogins.get();
  }

  /** The connections whose real server has hung up, with its last words passed on. */
  public int endedByServer() {
    return endedByServer.get();
  }

  public void delayTlsAnswer(Duration delay) {
    tlsDelay = delay;
  }

  public static byte[] message(char type, byte[] body) {
    return ByteBuffer.allocate(5 + body.length).put(header(type, body.length)).put(body).array();
  }

  public static byte[] message(char type, String body) {
    return message(type, body.getBytes(UTF_8));
  }

  public static byte[] header(char type, int bodyLength) {
    return ByteBuffer.allocate(5).put((byte) type).putInt(4 + bodyLength).array();
  }

  /** An authentication message: 0 accepts the login, and 3 asks for the password in clear. */
  public static byte[] authentication(int code) {
    return message('R', ByteBuffer.allocate(4).putInt(code).array());
  }

  private Void serve(Socket accepted) throws Exception {
    accepted.setTcpNoDelay(true);
    Socket client = accepted;
    byte[] first = client.getInputStream().readNBytes(8);
    if (first[0] == TLS_HANDSHAKE) {
      client = tls().getSocketFactory().createSocket(client, new ByteArrayInputStream(first), true);
      first = client.getInputStream().readNBytes(8);
    } else if (ByteBuffer.wrap(first).getInt(4) == SSL_REQUEST) {
      SSLContext context = tls();
      Thread.sleep(tlsDelay.toMillis());
      client.getOutputStream().write('S');
      client = context.getSocketFactory().createSocket(client, null, true);
      first = client.getInputStream().readNBytes(8);
    } else {
      plainLogins.incrementAndGet();
    }
    streams.add(client);
    InputStream in = client.getInputStream();
    OutputStream out = client.getOutputStream();
    byte[] rest = in.readNBytes(ByteBuffer.wrap(first).getInt() - 8);
    if (misbehave(in, out)) {
      return null;
    }
    try (Socket real = new Socket(InetAddress.getLoopbackAddress(), realPort)) {
      real.setTcpNoDelay(true);
      real.getOutputStream().write(first);
      real.getOutputStream().write(rest);
      Background.run(
          () -> {
            try {
              real.getInputStream().transferTo(out);
            } finally {
              endedByServer.incrementAndGet();
              accepted.shutdownOutput();
            }
            return null;
          });
      byte[] buffer = new byte[8192];
      for (int count; (count = in.read(buffer)) > 0 && !misbehave(in, out); ) {
        real.getOutputStream().write(buffer, 0, count);
      }
    } finally {
      accepted.close();
    }
    return null;
  }

  private boolean misbehave(InputStream in, OutputStream out) throws Exception {
    Script script = next.getAndSet(null);
    if (script != null) {
      script.run(in, out);
    }
    return script != null;
  }

  private static synchronized SSLContext tls() throws Exception {
    if (tls == null) {
      Path store = Files.createTempDirectory("rogue").resolve("key.p12");
      String keytool = Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
      new ProcessBuilder(
              keytool,
              "-J-XX:TieredStopAtLevel=1",
              "-genkeypair",
              "-keyalg",
              "EC",
              "-dname",
              "CN=rogue",
              "-storepass",
              "throwaway",
              "-keystore",
              store.toString())
          .start()
          .waitFor();
      char[] password = "throwaway".toCharArray();
      KeyManagerFactory keys =
          KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
      keys.init(KeyStore.getInstance(store.toFile(), password), password);
      Files.delete(store);
      Files.delete(store.getParent());
      tls = SSLContext.getInstance("TLS");
      tls.init(keys.getKeyManagers(), null, null);
    }
    return tls;
  }

  @Override
  public void close() throws IOException {
    listener.close();
    for (Socket socket : sockets) {
      socket.close();
    }
  }
}
