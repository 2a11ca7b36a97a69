package io.rockpool.ssh;

import io.rockpool.ConnectionReport.Reason;
import io.rockpool.internal.target.Fault;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.security.KeyPair;
import java.security.PublicKey;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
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
import org.apache.sshd.common.kex.KexProposalOption;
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

  /** The MAC comes last, because some ciphers need none. */
  private static final List<Map.Entry<KexProposalOption, String>> NEGOTIATED =
      List.of(
          Map.entry(KexProposalOption.ALGORITHMS, "key exchange"),
          Map.entry(KexProposalOption.SERVERKEYS, "type of host key"),
          Map.entry(KexProposalOption.C2SENC, "cipher"),
          Map.entry(KexProposalOption.C2SMAC, "MAC"));

  /** The most that a host can make us hold for one connection that is not being read. */
  private static final long WINDOW_BYTES = 512 * 1024;

  private Handshake() {}

  /** One attempt's check of the host's key. It stays with the session, so it holds no secret. */
  private static final class KeyCheck {
    final HostKeys pinned;
    final List<NamedFactory<Signature>> algorithms;
    volatile @Nullable PublicKey refused;

    /** Null until the host is reached. */
    volatile @Nullable ClientSession session;

    /** What the host offered of a kind of algorithm that we have none of in common. */
    volatile @Nullable String mismatch;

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
            KeyCheck check = keyCheck((ClientSession) session);
            check.session = (ClientSession) session;
            session.setSignatureFactories(check.algorithms);
          }

          @Override
          public void sessionNegotiationStart(
              Session session,
              Map<KexProposalOption, String> ours,
              Map<KexProposalOption, String> theirs) {
            keyCheck((ClientSession) session).mismatch = mismatch(ours, theirs);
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

  /** The host has been sent no secret yet, so its own words are safe to show. */
  private static @Nullable String mismatch(
      Map<KexProposalOption, String> ours, Map<KexProposalOption, String> theirs) {
    for (Map.Entry<KexProposalOption, String> kind : NEGOTIATED) {
      String offered = theirs.getOrDefault(kind.getKey(), "").replaceAll("[^\\w@.,+-]", "");
      List<String> known = List.of(ours.getOrDefault(kind.getKey(), "").split(","));
      List<String> names =
          Stream.of(offered.split(","))
              .filter(name -> !name.matches("(ext-info|kex-strict)-.*"))
              .toList();
      if (Collections.disjoint(known, names)) {
        return "the SSH host has no %s that we accept; it offers %s"
            .formatted(
                kind.getValue(), String.join(", ", names.subList(0, Math.min(8, names.size()))));
      }
    }
    return null;
  }

  /** Returns the fingerprint of the host's key. The key is refused, so no login begins. */
  static String presentedKey(
      SshClient client, InetSocketAddress gateway, Waiter waiter, long deadline)
      throws IOException {
    KeyCheck check = new KeyCheck(HostKeys.NONE, ALGORITHMS);
    ClientSession session = connect(client, gateway, "none", check, waiter, deadline);
    try {
      logIn(session, null, "", waiter, deadline);
    } finally {
      session.close(true);
    }
    PublicKey key = check.refused;
    if (key == null) {
      throw failed(check.mismatch);
    }
    return fingerprint(key);
  }

  private static IOException failed(@Nullable String mismatch) {
    return mismatch == null
        ? new IOException("the SSH handshake failed; is it an SSH server that listens there?")
        : Fault.because(Reason.TUNNEL_ALGORITHMS, new IOException(mismatch));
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
        throw SshLogin.refused("the SSH host refused the user, the key or the password");
      } else if (presented.isEmpty()) {
        throw failed(check.mismatch);
      } else {
        break;
      }
    }
    throw Fault.because(
        Reason.TUNNEL_HOST_KEY,
        new IOException(
            "the SSH host's key is not the pinned one; it presented "
                + String.join(" and ", presented)));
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
    // The future also fails if the handshake has ended the session before SSHD could report it.
    ClientSession session = check.session;
    if (session == null) {
      throw new ConnectException("the SSH host cannot be reached");
    }
    return session;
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
