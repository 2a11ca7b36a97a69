package io.rockpool.internal.target;

import org.jspecify.annotations.Nullable;

/**
 * What the application gave for a login: PEM texts, or files' bytes with one to a character. They
 * are read only when it logs in.
 *
 * @param root the certificates that the server's must be signed by
 * @param client the client's certificate, followed by any intermediate ones
 * @param key the client's private key
 */
public record Certificates(@Nullable String root, @Nullable String client, @Nullable String key) {
  /** The limit on a certificate or key, whether it is a text or a file. */
  public static final int MAX_BYTES = 1 << 20;

  public static final Certificates NONE = new Certificates(null, null, null);

  @Override
  public String toString() {
    return "Certificates[hidden]";
  }
}
