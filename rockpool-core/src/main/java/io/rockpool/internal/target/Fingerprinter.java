package io.rockpool.internal.target;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.List;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/** Gives equal keys to equal {@link Access} values, under a random secret of its own. */
public final class Fingerprinter {
  private static final String ALGORITHM = "HmacSHA256";

  private final SecretKeySpec secret;

  private final boolean rolesShare;

  public Fingerprinter() {
    this(false);
  }

  /** With {@code rolesShare}, the role is a session setting. Without, it is part of the login. */
  public Fingerprinter(boolean rolesShare) {
    this.rolesShare = rolesShare;
    byte[] random = new byte[32];
    new SecureRandom().nextBytes(random);
    secret = new SecretKeySpec(random, ALGORITHM);
  }

  /** Thread-safe, and never runs a supplier. No state outlives the call. */
  public PoolKey key(Access access) {
    Target target = access.target();
    Mac mac = newMac();
    add(mac, target.hosts().toString(), target.database(), target.user());
    add(mac, Boolean.toString(target.isTrusted()), Boolean.toString(target.gateway() != null));
    Gateway gateway = target.gateway();
    if (gateway != null) {
      add(mac, gateway.kind(), gateway.user(), gateway.address().toString());
    }
    List<String> secrets = access.secrets().fields();
    add(mac, Integer.toString(secrets.size()));
    secrets.forEach(field -> add(mac, field));
    SessionSettings settings = target.settings();
    if (!rolesShare) {
      add(mac, settings.values().get(SessionSettings.ROLE));
      settings = settings.without(SessionSettings.ROLE);
    }
    // The names are part of the login, because a custom setting can never be unset again.
    add(mac, target.settings().values().keySet().toString());
    target.loginParameters().forEach((name, value) -> add(mac, name, value));
    ByteBuffer digest = ByteBuffer.wrap(mac.doFinal());
    return new PoolKey(new Login(digest.getLong(), digest.getLong()), settings);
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

  /** Writes each field after its length, so that the bytes can be read in one way only. */
  private static void add(Mac mac, @Nullable String... fields) {
    for (String field : fields) {
      byte[] bytes = field == null ? new byte[0] : field.getBytes(UTF_8);
      mac.update(ByteBuffer.allocate(Integer.BYTES).putInt(bytes.length).array());
      mac.update(bytes);
      Arrays.fill(bytes, (byte) 0);
    }
  }
}
