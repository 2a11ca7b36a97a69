package io.rockpool.internal.target;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.Map;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/** Gives equal keys to equal {@link Access} values, under a random secret of its own. */
public final class Fingerprinter {
  private static final String ALGORITHM = "HmacSHA256";

  private final SecretKeySpec secret;

  public Fingerprinter() {
    byte[] random = new byte[32];
    new SecureRandom().nextBytes(random);
    secret = new SecretKeySpec(random, ALGORITHM);
  }

  /** Thread-safe, and never runs a supplier. No state outlives the call. */
  public PoolKey key(Access access) {
    Mac mac = newMac();
    Target target = access.target();
    add(mac, target.hosts().size());
    for (Address host : target.hosts()) {
      add(mac, host.host());
      add(mac, host.port());
    }
    add(mac, target.database());
    add(mac, target.user());
    for (Map.Entry<String, String> parameter : target.parameters().entrySet()) {
      if (!SessionSettings.includes(parameter.getKey())) {
        add(mac, parameter.getKey());
        add(mac, parameter.getValue());
      }
    }
    add(mac, ""); // No parameter has an empty name, so this ends the list.
    add(mac, access.hasSupplier() ? 1 : 0);
    add(mac, access.credential());
    add(mac, access.sslPassword());
    ByteBuffer digest = ByteBuffer.wrap(mac.doFinal());
    return new PoolKey(
        new Login(digest.getLong(), digest.getLong()), SessionSettings.of(target.parameters()));
  }

  private Mac newMac() {
    try {
      Mac mac = Mac.getInstance(ALGORITHM);
      mac.init(secret);
      return mac;
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Every Java platform must provide " + ALGORITHM, e);
    }
  }

  /** No field is empty and present, except parameter values, which are never absent. */
  private static void add(Mac mac, @Nullable String field) {
    byte[] bytes = field == null ? new byte[0] : field.getBytes(UTF_8);
    add(mac, bytes.length);
    mac.update(bytes);
    Arrays.fill(bytes, (byte) 0);
  }

  /** Ports, counts and lengths all fit in 16 bits. */
  private static void add(Mac mac, int number) {
    mac.update((byte) (number >>> 8));
    mac.update((byte) number);
  }
}
