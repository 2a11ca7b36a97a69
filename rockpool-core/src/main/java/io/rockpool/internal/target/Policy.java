package io.rockpool.internal.target;

import static io.rockpool.internal.target.Errors.refused;

import java.io.File;
import java.net.InetAddress;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What the application lets a string reach and use. Immutable. Every refusal is 08004. */
public final class Policy {
  public static final String JVM_TRUST_FACTORY = "org.postgresql.ssl.DefaultJavaSSLFactory";

  private static final long MAX_ROOT_CERTIFICATE_BYTES = 1 << 20;
  private static final String NEEDS_AMBIENT =
      " needs this application's Kerberos identity; allow that with ambientCredentials";

  private final List<HostRule> rules;
  private final boolean hasRanges;
  private final Set<String> trusted;
  private final boolean ambientCredentials;

  /**
   * Checks and keeps the three settings of these names. No {@code allowedHosts} means any host.
   *
   * @throws IllegalArgumentException naming the setting
   */
  public Policy(
      List<String> allowedHosts, Set<String> trustedParameters, boolean ambientCredentials) {
    List<HostRule> parsed = new ArrayList<>();
    for (String rule : allowedHosts) {
      try {
        parsed.add(HostRule.parse(rule));
      } catch (IllegalArgumentException e) {
        // The entry is not quoted, because it may be a whole connection string.
        throw new IllegalArgumentException(
            "allowedHosts, entry " + (parsed.size() + 1) + ": " + e.getMessage(), e);
      }
    }
    this.rules = List.copyOf(parsed);
    this.hasRanges = parsed.stream().anyMatch(HostRule.Range.class::isInstance);
    this.trusted =
        trustedParameters.stream().map(Policy::trustedKey).collect(Collectors.toUnmodifiableSet());
    this.ambientCredentials = ambientCredentials;
  }

  private static String trustedKey(String written) {
    String name = written.strip();
    if (!Parameters.isKnown(name)) {
      throw new IllegalArgumentException(
          "trustedParameters has an unknown name; the nearest known one is "
              + Parameters.nearest(name));
    }
    String key = Parameters.get(name).key();
    if (key == null) {
      throw new IllegalArgumentException(
          "trustedParameters has " + name + ", which is never passed to the driver");
    }
    return key;
  }

  /**
   * Checks every host and parameter, with no I/O. A name that only a CIDR rule could admit passes,
   * and is judged by {@link #checkDialled}.
   */
  public void check(Target target) throws SQLException {
    List<Address> hosts = target.hosts();
    for (int i = 0; i < hosts.size(); i++) {
      Address host = hosts.get(i);
      if (!admits(host) && !(hasRanges && Address.literal(host.host()) == null)) {
        throw refused(
            (hosts.size() == 1 ? "its host" : "host " + (i + 1)) + " is not in allowedHosts");
      }
    }
    Map<String, String> parameters = target.loginParameters();
    for (Map.Entry<String, String> parameter : parameters.entrySet()) {
      checkParameter(parameter.getKey(), parameter.getValue());
    }
    if (!ambientCredentials) {
      if ("require".equals(parameters.get("gssEncMode"))) {
        throw refused("gssEncMode=require" + NEEDS_AMBIENT);
      }
      String methods = parameters.get("requireAuth");
      if (methods != null && withoutKerberos(methods).isEmpty()) {
        throw refused("requireAuth allows no method, or only one that" + NEEDS_AMBIENT);
      }
    }
  }

  private void checkParameter(String name, String value) throws SQLException {
    String risk = Parameters.get(name).risk();
    String quotable = Parameters.quotable(name);
    if (risk != null
        && !value.isEmpty()
        && !trusted.contains(name)
        && !trusted.contains(quotable)
        && !(name.equals("sslfactory") && value.equals(JVM_TRUST_FACTORY))) {
      throw refused(quotable + " " + risk + "; allow it with trustedParameters");
    }
  }

  /** Checks the address that a host resolved to. Dial that very address, not the name again. */
  public void checkDialled(Address written, InetAddress resolved) throws SQLException {
    if (!rules.isEmpty() && rules.stream().noneMatch(rule -> rule.admits(written, resolved))) {
      throw refused("its host resolves to an address that is not in allowedHosts");
    }
  }

  private boolean admits(Address host) {
    return rules.isEmpty() || rules.stream().anyMatch(rule -> rule.admits(host));
  }

  public boolean allowsAmbientCredentials() {
    return ambientCredentials;
  }

  public boolean trusts(String parameter) {
    return trusted.contains(parameter);
  }

  /** Narrows a {@code requireAuth} list to the methods that use no identity of this machine. */
  public static String withoutKerberos(String requireAuth) {
    return AuthMethods.allowedBy(requireAuth).stream()
        .filter(method -> !method.equals("gss") && !method.equals("sspi"))
        .collect(Collectors.joining(","));
  }

  /** Keeps pgjdbc from reading a device, a pipe or a huge file, none of which a deadline ends. */
  public void checkRootCertificate(@Nullable String path) throws SQLException {
    if (path == null) {
      return;
    }
    File file = new File(path);
    // Windows logs in to a network share as this process merely to look at a file there.
    if (file.getPath().startsWith("\\\\") && !trusted.contains("sslrootcert")) {
      throw refused("sslrootcert is on a network share; allow that with trustedParameters");
    }
    // The files under /proc, some of which block, have length 0.
    long length = file.isFile() ? file.length() : 0;
    if (length == 0 || length >= MAX_ROOT_CERTIFICATE_BYTES) {
      throw refused("sslrootcert must name a regular file that is not empty and is under 1 MiB");
    }
  }
}
