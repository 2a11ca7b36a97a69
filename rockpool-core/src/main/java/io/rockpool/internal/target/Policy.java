package io.rockpool.internal.target;

import static io.rockpool.internal.target.Errors.FOR_DEVELOPERS;
import static io.rockpool.internal.target.Errors.refused;

import io.rockpool.ConnectionReport.Reason;
import java.io.File;
import java.net.InetAddress;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What the application lets a string reach and use. Immutable. Every refusal is 08004. */
public final class Policy {
  public static final String JVM_TRUST_FACTORY = "org.postgresql.ssl.DefaultJavaSSLFactory";

  private static final String PUBLIC_ONLY = "publicHostsOnly";
  private static final String PLUGIN = "authenticationPluginClassName";
  private static final String NEEDS_AMBIENT =
      " needs this application's Kerberos identity" + FOR_DEVELOPERS + "see ambientCredentials";

  private final List<HostRule> allowed;
  private final List<HostRule> denied;
  private final boolean publicOnly;
  private final Set<String> trusted;
  private final boolean ambientCredentials;

  /**
   * Checks and keeps the settings of these names. No {@code allowedHosts} means any host.
   *
   * @throws IllegalArgumentException naming the setting
   */
  public Policy(
      List<String> allowedHosts,
      List<String> deniedHosts,
      boolean publicHostsOnly,
      Set<String> trustedParameters,
      boolean ambientCredentials) {
    this.allowed = rules("allowedHosts", allowedHosts);
    this.denied = rules("deniedHosts", deniedHosts);
    this.publicOnly = publicHostsOnly;
    this.trusted =
        trustedParameters.stream().map(Policy::trustedKey).collect(Collectors.toUnmodifiableSet());
    this.ambientCredentials = ambientCredentials;
  }

  private static List<HostRule> rules(String setting, List<String> entries) {
    List<HostRule> parsed = new ArrayList<>();
    for (String rule : entries) {
      try {
        parsed.add(HostRule.parse(rule));
      } catch (IllegalArgumentException e) {
        // The entry is not quoted, because it may be a whole connection string.
        throw new IllegalArgumentException(
            setting + ", entry " + (parsed.size() + 1) + ": " + e.getMessage(), e);
      }
    }
    return List.copyOf(parsed);
  }

  /** Returns the policy that judges the addresses which this target dials. */
  public Policy forTarget(Target target) {
    return target.isTrusted()
        ? new Policy(List.of(), List.of(), false, Set.of(), ambientCredentials)
        : this;
  }

  /**
   * Whether some addresses are refused, so that a socket with an unknown peer cannot be allowed.
   */
  public boolean restrictsAddresses() {
    return publicOnly || !denied.isEmpty();
  }

  private static String trustedKey(String written) {
    String name = written.strip();
    if (!Parameters.isKnown(name) || Parameters.isCustomSetting(name)) {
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
   * Checks every host and parameter, with no I/O. A name is judged again, by its address, in {@link
   * #checkDialled}.
   */
  public void check(Target target) throws SQLException {
    check(target, Map.of());
  }

  /** As {@link #check(Target)}, given the driver properties that the application adds. */
  public void check(Target target, Map<String, String> added) throws SQLException {
    Map<String, String> parameters = target.loginParameters();
    Gateway gateway = target.gateway();
    if (gateway != null
        && (parameters.containsKey("socketFactory")
            || parameters.containsKey("localSocketAddress")
            || target.hosts().stream().anyMatch(Address::isUnixSocket))) {
      throw refused(
          "a tunnel cannot be combined with socketFactory, localSocketAddress or a Unix socket");
    }
    if (!target.isTrusted()) {
      checkHosts(target.hosts(), gateway);
      String root = parameters.get("sslrootcert");
      // Windows logs in to a network share as this process merely to look at a file there.
      boolean onShare = root != null && new File(root).getPath().startsWith("\\\\");
      if (root != null && (publicOnly || onShare) && !trusts("sslrootcert")) {
        throw needsTrust("sslrootcert names a file here, so give the certificate itself", "");
      }
      boolean hasPlugin = parameters.containsKey(PLUGIN) || added.containsKey(PLUGIN);
      for (Map.Entry<String, String> parameter : parameters.entrySet()) {
        // Azure's parameters have no effect without its plugin.
        if (hasPlugin || !parameter.getKey().startsWith(Parameters.AZURE)) {
          checkParameter(parameter.getKey(), parameter.getValue());
        }
      }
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
    String risk = OwnParameters.includes(name) ? null : Parameters.get(name).risk();
    String quotable = Parameters.quotable(name);
    if (risk != null
        && !value.isEmpty()
        && !trusted.contains(name)
        && !trusted.contains(quotable)
        && !(name.equals("sslfactory") && value.equals(JVM_TRUST_FACTORY))) {
      String instead =
          switch (name) {
            case "sslcert", "sslkey" -> ", or use withClientCertificate";
            case "sslfactory" -> ", or leave it out and say in sslmode what to verify";
            default -> "";
          };
      throw needsTrust(quotable + " " + risk, instead);
    }
  }

  private static SQLException needsTrust(String why, String instead) {
    return refused(why + FOR_DEVELOPERS + "allow it with trustedParameters" + instead);
  }

  private static SQLException barred(String which, String setting) {
    String why = setting.equals(PUBLIC_ONLY) ? " is not public" : " is not allowed";
    return Fault.because(
        Reason.HOST_NOT_ALLOWED, refused(which + why + FOR_DEVELOPERS + "see " + setting));
  }

  private void checkHosts(List<Address> hosts, @Nullable Gateway gateway) throws SQLException {
    if (gateway != null) {
      checkWritten("its tunnel's host", gateway.address());
    }
    for (int i = 0; i < hosts.size(); i++) {
      Address host = hosts.get(i);
      String which = hosts.size() == 1 ? "its host" : "host " + (i + 1);
      if (gateway == null) {
        checkWritten(which, host);
      } else if (!allows(rule -> rule.matches(host))) {
        // The gateway dials this host, so a private address is in its network and not in ours.
        throw barred(which, "allowedHosts");
      }
    }
  }

  private void checkWritten(String which, Address host) throws SQLException {
    InetAddress literal = Address.literal(host.host());
    if (literal != null) {
      checkAddress(which, host, literal);
    } else if (!allows(rule -> rule instanceof HostRule.Range || rule.matches(host))) {
      throw barred(which, "allowedHosts");
    } else if (denied.stream().anyMatch(rule -> rule.matches(host))) {
      throw barred(which, "deniedHosts");
    }
  }

  /** Checks the address that a host resolved to. Dial that very address, not the name again. */
  public void checkDialled(Address written, InetAddress resolved) throws SQLException {
    checkAddress("its host resolves to an address that", written, resolved);
  }

  private void checkAddress(String which, Address written, InetAddress address)
      throws SQLException {
    if (!allows(rule -> rule.matches(written, address))) {
      throw barred(which, "allowedHosts");
    }
    if (publicOnly && !AddressRanges.isPublic(address)) {
      throw barred(which, PUBLIC_ONLY);
    }
    for (HostRule rule : denied) {
      if (covers(rule, written, address)
          || covers(rule, written, AddressRanges.destination(address))) {
        throw barred(which, "deniedHosts");
      }
    }
  }

  /** A denied address is denied under any name, and 0.0.0.0 could lead to any local address. */
  private static boolean covers(HostRule rule, Address written, InetAddress address) {
    return address.isAnyLocalAddress()
        || rule.matches(written)
        || rule.matches(new Address(address.getHostAddress(), written.port()));
  }

  private boolean allows(Predicate<HostRule> matches) {
    return allowed.isEmpty() || allowed.stream().anyMatch(matches);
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

  /** Whether the root certificate in this machine's home directory may verify the target. */
  public boolean lendsDefaultRoot(Target target) {
    return target.isTrusted() || !publicOnly;
  }
}
