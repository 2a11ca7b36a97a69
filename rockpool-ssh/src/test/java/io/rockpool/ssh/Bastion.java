package io.rockpool.ssh;

import io.rockpool.testkit.Tenant;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.PublicKey;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.sshd.client.future.OpenFuture;
import org.apache.sshd.common.SshConstants;
import org.apache.sshd.common.channel.Channel;
import org.apache.sshd.common.config.keys.KeyUtils;
import org.apache.sshd.common.config.keys.PublicKeyEntry;
import org.apache.sshd.common.keyprovider.KeyPairProvider;
import org.apache.sshd.common.session.Session;
import org.apache.sshd.common.util.buffer.Buffer;
import org.apache.sshd.common.util.buffer.ByteArrayBuffer;
import org.apache.sshd.common.util.net.SshdSocketAddress;
import org.apache.sshd.server.SshServer;
import org.apache.sshd.server.forward.AcceptAllForwardingFilter;
import org.apache.sshd.server.forward.DirectTcpipFactory;
import org.apache.sshd.server.forward.TcpipServerChannel;

/**
 * SSHD's own server on loopback. It sends every forward to one loopback port, whatever was asked.
 */
final class Bastion implements AutoCloseable {
  static final String USER = "alice";
  static final String PASSWORD = "open sésame";

  final List<String> requests = new CopyOnWriteArrayList<>();
  final AtomicInteger loginAttempts = new AtomicInteger();
  final KeyPair ed25519Key = generate("ssh-ed25519", 256);
  final KeyPair ecdsaKey = generate("ecdsa-sha2-nistp256", 256);
  final SshServer server = SshServer.setUpDefaultServer();
  volatile PublicKey authorizedKey;
  volatile boolean forwards = true;

  Bastion(int targetPort) throws IOException {
    server.setHost(Tenant.HOST);
    server.setKeyPairProvider(KeyPairProvider.wrap(ed25519Key, ecdsaKey));
    server.setPasswordAuthenticator(
        (user, password, session) -> {
          loginAttempts.incrementAndGet();
          if (password.startsWith("echo")) {
            disconnect(session, "Wrong password " + password);
          }
          return user.equals(USER) && password.equals(PASSWORD);
        });
    server.setPublickeyAuthenticator(
        (user, key, session) -> KeyUtils.compareKeys(key, authorizedKey));
    server.setForwardingFilter(
        new AcceptAllForwardingFilter() {
          @Override
          protected boolean checkAcceptance(
              String request, Session session, SshdSocketAddress target) {
            return forwards;
          }
        });
    server.setChannelFactories(
        List.of(
            new DirectTcpipFactory() {
              @Override
              public Channel createChannel(Session session) {
                return new TcpipServerChannel(getType(), null) {
                  @Override
                  protected OpenFuture doInit(Buffer request) {
                    requests.add(request.getString() + ":" + request.getInt());
                    Buffer redirected = new ByteArrayBuffer();
                    redirected.putString(Tenant.HOST);
                    redirected.putInt(targetPort);
                    redirected.putBuffer(request);
                    return super.doInit(redirected);
                  }
                };
              }
            }));
    server.start();
  }

  static KeyPair generate(String type, int bits) {
    try {
      return KeyUtils.generateKeyPair(type, bits);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  private static void disconnect(Session session, String message) {
    try {
      session.disconnect(SshConstants.SSH2_DISCONNECT_BY_APPLICATION, message);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  String hostKey() {
    return PublicKeyEntry.toString(ed25519Key.getPublic());
  }

  int sessions() {
    return server.getActiveSessions().size();
  }

  @Override
  public void close() throws IOException {
    server.stop(true);
  }
}
