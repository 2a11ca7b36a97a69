package io.rockpool.ssh;

import static java.util.Objects.requireNonNull;

import io.rockpool.ConnectionString;
import io.rockpool.PoolRegistry;
import io.rockpool.Tunnel;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A tunnel through an SSH host, for {@link ConnectionString#withTunnel}.
 *
 * <pre>{@code
 * Tunnel tunnel = SshTunnel.builder("bastion.example.com", 22, "tunnel")
 *     .hostKey("SHA256:...")
 *     .privateKey(pem)
 *     .build();
 * }</pre>
 *
 * <p>Building one does no I/O, so it can be built for each request. Connections whose tunnels have
 * the same settings share one SSH session, which is closed with the last of them. Nothing is read
 * from {@code ~/.ssh} or from an agent.
 */
public final class SshTunnel implements Tunnel {
  private static final int MAX_TEXT_LENGTH = 16_384;

  private final ConnectionString.Host gateway;
  private final SshLogin login;

  private SshTunnel(ConnectionString.Host gateway, SshLogin login) {
    this.gateway = gateway;
    this.login = login;
  }

  /**
   * Starts with the SSH host and the user there. {@code withTunnel} checks the host and the port.
   *
   * @throws IllegalArgumentException if the host or the user is blank
   */
  public static Builder builder(String host, int port, String user) {
    return new Builder(
        new ConnectionString.Host(checked("host", host).strip(), port),
        checked("user", user).strip());
  }

  /**
   * Asks an SSH host for the {@code SHA256:} fingerprint of its key, for its owner to confirm
   * before it is given to {@link Builder#hostKey}. No user and no credential is sent. The
   * registry's rules about hosts apply, and so does its {@code acquireTimeout}.
   *
   * @throws SQLException with a message that is fit to show, if the host is refused or gives no key
   * @throws IllegalArgumentException if the host or the port is malformed
   */
  public static String fingerprint(PoolRegistry pools, String host, int port) throws SQLException {
    return new HostProbe(new ConnectionString.Host(checked("host", host).strip(), port))
        .fetch(pools);
  }

  /** The settings of a tunnel. It needs a host key, and a private key or a password or both. */
  public static final class Builder {
    private final ConnectionString.Host gateway;
    private final String user;
    private @Nullable HostKeys hostKeys;
    private String privateKey = "";
    private String passphrase = "";
    private String password = "";

    private Builder(ConnectionString.Host gateway, String user) {
      this.gateway = gateway;
      this.user = user;
    }

    /**
     * Pins the host's key. A host that presents another is sent no credentials.
     *
     * @param keys one or more lines, any of which may match. Each is a public key as in a {@code
     *     .pub} file, {@code known_hosts} or the output of {@code ssh-keyscan}, or a {@code
     *     SHA256:} fingerprint
     * @throws IllegalArgumentException if a line is neither
     */
    public Builder hostKey(String keys) {
      hostKeys = HostKeys.parse(checked("host key", keys));
      return this;
    }

    /** Logs in with an RSA, ECDSA or Ed25519 key, given as text in OpenSSH's or a PEM format. */
    public Builder privateKey(String key) {
      return privateKey(key, null);
    }

    /** As {@link #privateKey(String)}. A null or empty passphrase means that there is none. */
    public Builder privateKey(String key, @Nullable String passphrase) {
      this.privateKey = checked("private key", key).strip();
      this.passphrase =
          passphrase == null || passphrase.isEmpty() ? "" : checked("passphrase", passphrase);
      return this;
    }

    /** Logs in with a password, which is taken literally. */
    public Builder password(String password) {
      this.password = checked("password", password);
      return this;
    }

    /**
     * Returns the tunnel. A private key is read only at login, where a bad one fails with 08001.
     *
     * @throws IllegalArgumentException without a host key, or with no way to log in
     */
    public SshTunnel build() {
      if (hostKeys == null) {
        throw new IllegalArgumentException(
            "The SSH host key is missing; ssh-keyscan prints it, and the host's owner can confirm it");
      } else if (privateKey.isEmpty() && password.isEmpty()) {
        throw new IllegalArgumentException("An SSH tunnel needs a private key or a password");
      }
      return new SshTunnel(gateway, new SshLogin(user, hostKeys, privateKey, passphrase, password));
    }
  }

  private static String checked(String name, String value) {
    if (requireNonNull(value, name).isBlank()) {
      throw new IllegalArgumentException("The SSH " + name + " is blank");
    } else if (value.length() > MAX_TEXT_LENGTH) {
      throw new IllegalArgumentException("The SSH " + name + " is longer than 16,384 characters");
    }
    return value;
  }

  @Override
  public String kind() {
    return "ssh";
  }

  @Override
  public ConnectionString.Host gateway() {
    return gateway;
  }

  @Override
  public String user() {
    return login.user();
  }

  @Override
  public List<String> credentials() {
    return login.credentials();
  }

  @Override
  public Supplier<Socket> sockets(InetSocketAddress gateway) {
    return new SshSockets(gateway, login);
  }

  /** Returns {@code ssh://user@host:port}, with no secret. */
  @Override
  public String toString() {
    return "ssh://" + user() + "@" + gateway;
  }
}
