package io.rockpool.ssh;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.security.KeyPair;
import java.security.PublicKey;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.apache.sshd.client.SshClient;
import org.apache.sshd.client.auth.keyboard.UserAuthKeyboardInteractiveFactory;
import org.apache.sshd.client.auth.password.UserAuthPasswordFactory;
import org.apache.sshd.client.auth.pubkey.UserAuthPublicKeyFactory;
import org.apache.sshd.client.config.hosts.HostConfigEntryResolver;
import org.apache.sshd.client.future.AuthFuture;
import org.apache.sshd.client.future.ConnectFuture;
import org.apache.sshd.client.session.ClientSession;
import org.apache.sshd.common.AttributeRepository;
import org.apache.sshd.common.AttributeRepository.AttributeKey;
import org.apache.sshd.common.NamedFactory;
import org.apache.sshd.common.config.keys.KeyUtils;
import org.apache.sshd.common.digest.BuiltinDigests;
import org.apache.sshd.common.keyprovider.KeyIdentityProvider;
import org.apache.sshd.common.session.Session;
import org.apache.sshd.common.session.SessionListener;
import org.apache.sshd.common.signature.BuiltinSignatures;
import org.apache.sshd.common.signature.Signature;
import org.apache.sshd.core.CoreModuleProperties;
import org.jspecify.annotations.Nullable;

/**
 * Opens one SSH session: connects, checks the host's key and logs in. Its errors are in our own
 * words, because the host's might repeat the password.
 */
final class Handshake {
  private static final AttributeKey<KeyCheck> KEY_CHECK = new AttributeKey<>();
  private static final List<NamedFactory<Signature>> ALGORITHMS =
      List.of(
          BuiltinSignatures.ed25519,
          BuiltinSignatures.nistp256,
          BuiltinSignatures.nistp384,
          BuiltinSignatures.nistp521,
          BuiltinSignatures.rsaSHA512,
          BuiltinSignatures.rsaSHA256,
          BuiltinSignatures.rsa);

  /** The most that a host can make us hold for one connection that is not being read. */
  private static final long WINDOW_BYTES = 512 * 1024;

  private Handshake() {}

  /** One attempt's check of the host's key. It stays with the session, so it holds no secret. */
  private static final class KeyCheck {
    final HostKeys pinned;
    final List<NamedFactory<Signature>> algorithms;
    volatile @Nullable PublicKey refused;

    KeyCheck(HostKeys pinned, List<NamedFactory<Signature>> algorithms) {
      this.pinned = pinned;
      this.algorithms = List.copyOf(algorithms);
    }

    boolean verify(PublicKey key) {
      boolean known = pinned.fingerprints().contains(fingerprint(key));
      refused = known ? null : key;
      return known;
    }
  }

  /** Starts a client that uses nothing of this machine's identity and accepts no channels. */
  static SshClient startClient() {
    SshClient client = SshClient.setUpDefaultClient();
    client.setHostConfigEntryResolver(HostConfigEntryResolver.EMPTY);
    client.setKeyIdentityProvider(KeyIdentityProvider.EMPTY_KEYS_PROVIDER);
    client.setChannelFactories(List.of());
    // The session's own algorithms are narrowed to find the host's key, and must not limit ours.
    client.setUserAuthFactories(
        List.of(
            new UserAuthPublicKeyFactory(ALGORITHMS),
            UserAuthPasswordFactory.INSTANCE,
            UserAuthKeyboardInteractiveFactory.INSTANCE));
    client.setServerKeyVerifier((session, address, key) -> keyCheck(session).verify(key));
    client.addSessionListener(
        new SessionListener() {
          @Override
          public void sessionCreated(Session session) {
            session.setSignatureFactories(keyCheck((ClientSession) session).algorithms);
          }
        });
    CoreModuleProperties.NIO_WORKERS.set(
        client, Math.min(4, Runtime.getRuntime().availableProcessors()));
    CoreModuleProperties.TCP_NODELAY.set(client, true);
    CoreModuleProperties.WINDOW_SIZE.set(client, WINDOW_BYTES);
    // The pool decides how long a connection may idle, and a write waits as long as TCP's would.
    CoreModuleProperties.IDLE_TIMEOUT.set(client, Duration.ZERO);
    CoreModuleProperties.WAIT_FOR_SPACE_TIMEOUT.set(client, Duration.ofDays(365));
    // Like the keepalives of a direct connection, these notice a vanished host in two minutes.
    CoreModuleProperties.HEARTBEAT_INTERVAL.set(client, Duration.ofSeconds(30));
    CoreModuleProperties.HEARTBEAT_NO_REPLY_MAX.set(client, 3);
    CoreModuleProperties.STOP_WAIT_TIME.set(client, Duration.ofMillis(250));
    client.start();
    return client;
  }

  private static KeyCheck keyCheck(ClientSession session) {
    return session.getConnectionContext().getAttribute(KEY_CHECK);
  }

  /** A host presents one of its keys, so if that is not the pinned one we ask for its others. */
  static ClientSession open(
      SshClient client, InetSocketAddress gateway, SshLogin login, Waiter waiter, long deadline)
      throws IOException {
    KeyPair key = login.readKey();
    List<NamedFactory<Signature>> algorithms = new ArrayList<>(ALGORITHMS);
    algorithms.sort(
        Comparator.comparing(each -> !login.hostKeys().types().contains(keyType(each))));
    List<String> presented = new ArrayList<>();
    while (!algorithms.isEmpty()) {
      KeyCheck check = new KeyCheck(login.hostKeys(), algorithms);
      ClientSession session = connect(client, gateway, login.user(), check, waiter, deadline);
      boolean loggedIn = false;
      try {
        loggedIn = logIn(session, key, login.password(), waiter, deadline);
      } finally {
        if (!loggedIn) {
          session.close(true);
        }
      }
      PublicKey refused = check.refused;
      if (loggedIn) {
        return session;
      } else if (refused != null) {
        presented.add(fingerprint(refused));
        if (!algorithms.removeIf(each -> keyType(each).equals(KeyUtils.getKeyType(refused)))) {
          break;
        }
      } else if (session.getServerKey() != null) {
        throw new IOException("the SSH host refused the user, the key or the password");
      } else {
        break;
      }
    }
    throw new IOException(
        presented.isEmpty()
            ? "the SSH handshake failed"
            : "the SSH host's key is not the pinned one; it presented "
                + String.join(" and ", presented));
  }

  private static ClientSession connect(
      SshClient client,
      InetSocketAddress gateway,
      String user,
      KeyCheck check,
      Waiter waiter,
      long deadline)
      throws IOException {
    // SSHD would look a name up again, and might reach an address that the policy never saw.
    String literal = gateway.getAddress().getHostAddress();
    ConnectFuture future =
        client.connect(
            user, literal, gateway.getPort(), AttributeRepository.ofKeyValuePair(KEY_CHECK, check));
    try {
      waiter.awaitDone(future, deadline);
    } catch (IOException e) {
      future.cancel();
      future.addListener(
          late -> {
            if (late.isConnected()) {
              late.getSession().close(true);
            }
          });
      throw e;
    }
    if (!future.isConnected()) {
      throw new ConnectException("the SSH host cannot be reached");
    }
    return future.getSession();
  }

  /** Lends the secrets to the session for the login alone. */
  private static boolean logIn(
      ClientSession session, @Nullable KeyPair key, String password, Waiter waiter, long deadline)
      throws IOException {
    if (key != null) {
      session.addPublicKeyIdentity(key);
    }
    if (!password.isEmpty()) {
      session.addPasswordIdentity(password);
    }
    try {
      AuthFuture future;
      try {
        future = session.auth();
      } catch (IOException | IllegalStateException handshakeFailed) {
        return false;
      }
      return waiter.awaitDone(future, deadline).isSuccess();
    } finally {
      session.removePublicKeyIdentity(key);
      session.removePasswordIdentity(password);
    }
  }

  private static String keyType(NamedFactory<Signature> algorithm) {
    return KeyUtils.getCanonicalKeyType(algorithm.getName());
  }

  private static String fingerprint(PublicKey key) {
    return KeyUtils.getFingerPrint(BuiltinDigests.sha256, key);
  }
}
