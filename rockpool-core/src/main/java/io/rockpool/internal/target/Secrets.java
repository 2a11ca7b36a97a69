package io.rockpool.internal.target;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The part of a login that travels with the caller, and that no pool keeps. Immutable.
 *
 * @param credential the literal password, or the supplier's id if there is a supplier
 */
record Secrets(
    @Nullable String credential,
    @Nullable Supplier<String> supplier,
    @Nullable String sslPassword,
    Certificates certificates,
    @Nullable TunnelAccess tunnel) {
  static final Secrets NONE = new Secrets(null, null, null, Certificates.NONE, null);

  Secrets withCredential(@Nullable String credential, @Nullable Supplier<String> supplier) {
    return new Secrets(credential, supplier, sslPassword, certificates, tunnel);
  }

  Secrets withTls(@Nullable String sslPassword, Certificates certificates) {
    return new Secrets(credential, supplier, sslPassword, certificates, tunnel);
  }

  Secrets withTunnel(TunnelAccess tunnel) {
    return new Secrets(credential, supplier, sslPassword, certificates, tunnel);
  }

  /** Returns everything that tells one login from another, with "" for what is absent. */
  List<String> fields() {
    List<String> fields = new ArrayList<>();
    for (String field :
        Arrays.asList(
            supplier == null ? null : "supplier",
            credential,
            sslPassword,
            certificates.root(),
            certificates.client(),
            certificates.key())) {
      fields.add(field == null ? "" : field);
    }
    if (tunnel != null) {
      fields.addAll(tunnel.credentials());
    }
    return fields;
  }

  /** Takes the same time wherever the two differ. */
  boolean sameAs(Secrets other) {
    List<String> ours = fields();
    List<String> theirs = other.fields();
    boolean same = ours.size() == theirs.size();
    for (int i = 0; i < Math.min(ours.size(), theirs.size()); i++) {
      same &= MessageDigest.isEqual(ours.get(i).getBytes(UTF_8), theirs.get(i).getBytes(UTF_8));
    }
    return same;
  }

  @Override
  public String toString() {
    return "Secrets[hidden]";
  }
}
