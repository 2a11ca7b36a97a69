package io.rockpool.internal.target;

import java.math.BigInteger;
import java.net.InetAddress;
import java.util.Locale;

/** One entry of {@code allowedHosts} or {@code deniedHosts}. */
sealed interface HostRule {
  /** Whether the rule covers the host as written, whatever it resolves to. */
  boolean matches(Address written);

  /** Whether the rule covers the host, now that its address is known. */
  default boolean matches(Address written, InetAddress resolved) {
    return matches(written);
  }

  /** Reads a CIDR range, or a name, wildcard or IP address with an optional port. */
  static HostRule parse(String rule) {
    String text = rule.strip().toLowerCase(Locale.ROOT);
    int slash = text.indexOf('/');
    if (slash >= 0) {
      return Range.parse(text.substring(0, slash), text.substring(slash + 1));
    }
    int colon = Address.literal(text) != null ? -1 : Address.portColon(text);
    String host = colon < 0 ? text : text.substring(0, colon);
    int port = colon < 0 ? 0 : Address.of("host", text.substring(colon + 1)).port();
    int star = host.indexOf('*');
    if (star >= 0) {
      return Wildcard.parse(
          host.substring(0, star), withoutFinalDot(host.substring(star + 1)), port);
    }
    String checked = Address.of(host, "").host();
    InetAddress literal = Address.literal(checked);
    return literal == null ? new Name(withoutFinalDot(checked), port) : new Literal(literal, port);
  }

  private static String withoutFinalDot(String name) {
    return name.length() > 1 && name.endsWith(".") ? name.substring(0, name.length() - 1) : name;
  }

  /** A rule without a port has port 0. */
  private static boolean matchesPort(int port, Address written) {
    return port == 0 || port == written.port();
  }

  record Name(String name, int port) implements HostRule {
    @Override
    public boolean matches(Address written) {
      return matchesPort(port, written) && withoutFinalDot(written.host()).equals(name);
    }
  }

  record Literal(InetAddress address, int port) implements HostRule {
    @Override
    public boolean matches(Address written) {
      return matchesPort(port, written) && address.equals(Address.literal(written.host()));
    }
  }

  /** {@code *}; {@code *.example.com} at any depth; {@code db-*.example.com} within one label. */
  record Wildcard(String prefix, String suffix, int port) implements HostRule {
    static Wildcard parse(String prefix, String suffix, int port) {
      boolean any = prefix.isEmpty() && suffix.isEmpty();
      boolean domain =
          suffix.length() > 1
              && suffix.startsWith(".")
              && Address.isName(prefix + "x" + suffix)
              && !suffix.endsWith(".")
              && !Text.isDigit(suffix.charAt(suffix.lastIndexOf('.') + 1));
      if (!any && !domain) {
        throw new IllegalArgumentException(
            "one '*' must come right before a domain, as in *.example.com;"
                + " for addresses, use a CIDR range");
      }
      return new Wildcard(prefix, suffix, port);
    }

    @Override
    public boolean matches(Address written) {
      String host = withoutFinalDot(written.host());
      int end = host.length() - suffix.length();
      return matchesPort(port, written)
          && end > prefix.length()
          && host.startsWith(prefix)
          && host.endsWith(suffix)
          // An IPv6 address can end in anything, as its zone.
          && (suffix.isEmpty() || host.indexOf(':') < 0)
          && (prefix.isEmpty() || host.indexOf('.', prefix.length()) == end);
    }
  }

  /** A CIDR range. IPv4-mapped addresses count as IPv4, in rules and in hosts. */
  record Range(InetAddress network, int bits) implements HostRule {
    static Range parse(String address, String length) {
      InetAddress network = Address.literal(address);
      int bits = Text.smallNumber(length);
      int width = network == null ? 0 : network.getAddress().length * 8;
      if (width == 32 && address.indexOf(':') >= 0) {
        bits -= 96;
      }
      if (network == null || bits < 0 || bits > width) {
        throw new IllegalArgumentException("a CIDR range looks like 10.0.0.0/8 or fd00::/8");
      }
      return new Range(network, bits);
    }

    @Override
    public boolean matches(Address written) {
      InetAddress literal = Address.literal(written.host());
      return literal != null && matches(written, literal);
    }

    @Override
    public boolean matches(Address written, InetAddress resolved) {
      InetAddress address = AddressRanges.unmapped(resolved);
      byte[] wanted = network.getAddress();
      byte[] found = address.getAddress();
      // Dialling 0.0.0.0 or :: reaches this machine, not the range that holds that number.
      return !address.isAnyLocalAddress()
          && wanted.length == found.length
          && new BigInteger(1, wanted).xor(new BigInteger(1, found)).bitLength()
              <= wanted.length * 8 - bits;
    }
  }
}
