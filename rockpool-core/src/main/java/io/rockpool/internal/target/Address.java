package io.rockpool.internal.target;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A server as written: aliases of one machine are different addresses.
 *
 * @param host a lower-cased name, an IP address without brackets, or the directory of a Unix socket
 */
public record Address(String host, int port) {
  static final int DEFAULT_PORT = 5432;
  private static final int MAX_HOST_LENGTH = 254;

  public Address {
    host = host.startsWith("/") ? host : host.toLowerCase(Locale.ROOT);
  }

  public boolean isUnixSocket() {
    return host.startsWith("/");
  }

  /**
   * Reads {@code host}, {@code host:port}, {@code [ipv6]} or {@code [ipv6]:port} from a setting.
   *
   * @throws IllegalArgumentException with the cause, and without the text
   */
  public static Address parse(String hostPort) {
    String text = hostPort.strip();
    int colon = portColon(text);
    return colon < 0 ? of(text, "") : of(text.substring(0, colon), text.substring(colon + 1));
  }

  /** Where the port begins in {@code host:port}, or -1 if there is none. */
  static int portColon(String hostPort) {
    int hostEnd = 0;
    if (hostPort.startsWith("[")) {
      hostEnd = hostPort.indexOf(']') + 1;
      if (hostEnd == 0 || (hostEnd < hostPort.length() && hostPort.charAt(hostEnd) != ':')) {
        throw new IllegalArgumentException("an IPv6 host must look like [address]:port");
      }
    }
    int colon = hostPort.indexOf(':', hostEnd);
    if (colon >= 0 && hostPort.indexOf(':', colon + 1) >= 0) {
      throw new IllegalArgumentException(
          "a host has more than one colon; an IPv6 address needs brackets");
    }
    return colon;
  }

  /** Checks both parts. An IPv6 host may have brackets, and an empty port is the default one. */
  static Address of(String host, String port) {
    String checked = checkedHost(host);
    int number = port.isEmpty() ? DEFAULT_PORT : Text.smallNumber(port);
    if (number < 1 || number > 65535) {
      throw new IllegalArgumentException("a port is not a number from 1 to 65535");
    }
    return new Address(checked, number);
  }

  private static String checkedHost(String host) {
    if (host.isEmpty()) {
      throw new IllegalArgumentException(
          "a host is missing, and there is no default host or default Unix socket");
    }
    if (host.startsWith("@")) {
      throw new IllegalArgumentException(
          "a host is an abstract Unix socket, which Java cannot reach");
    }
    if (host.length() > MAX_HOST_LENGTH) {
      throw new IllegalArgumentException("a host is longer than a DNS name can be");
    }
    if (host.startsWith("/")) {
      return host;
    }
    boolean bracketed = host.startsWith("[") && host.endsWith("]");
    if (bracketed || host.indexOf(':') >= 0) {
      String bare = bracketed ? host.substring(1, host.length() - 1) : host;
      if (bare.indexOf(':') < 0 || literal(bare) == null) {
        throw new IllegalArgumentException(
            "a host has a colon or brackets, but is not an IPv6 address");
      }
      return bare;
    }
    if (!isName(host)) {
      throw new IllegalArgumentException(
          "a host is not ASCII letters, digits, '-' and '_' between dots;"
              + " write an international name in its xn-- form");
    }
    return host;
  }

  static boolean isName(String text) {
    char previous = '.';
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c == '.' ? previous == '.' : !(Text.isLetterOrDigit(c) || c == '-' || c == '_')) {
        return false;
      }
      previous = c;
    }
    return !text.isEmpty();
  }

  /**
   * The address that a host spells in standard notation, with no lookup. Null for names, and for
   * spellings such as {@code 127.1} or {@code 010.0.0.1}, on which resolvers disagree.
   */
  public static @Nullable InetAddress literal(String host) {
    try {
      if (host.indexOf(':') >= 0) {
        int zone = Text.indexOrEnd(host, '%', 0);
        String digits = host.substring(0, zone);
        boolean plain =
            digits.chars().allMatch(c -> c == ':' || c == '.' || Text.isLetterOrDigit(c))
                && (zone == host.length() || isName(host.substring(zone + 1)));
        // The JDK never sends a name in brackets to a resolver.
        return plain ? InetAddress.getByName("[" + digits + "]") : null;
      }
      String[] parts = host.split("\\.", 5);
      if (parts.length != 4) {
        return null;
      }
      byte[] bytes = new byte[4];
      for (int i = 0; i < 4; i++) {
        int part = Text.smallNumber(parts[i]);
        if (part < 0 || part > 255 || (parts[i].length() > 1 && parts[i].startsWith("0"))) {
          return null;
        }
        bytes[i] = (byte) part;
      }
      return InetAddress.getByAddress(bytes);
    } catch (UnknownHostException | IllegalArgumentException e) {
      return null;
    }
  }

  /** {@code host:port}, with brackets around an IPv6 address. */
  @Override
  public String toString() {
    return host.indexOf(':') >= 0 ? "[" + host + "]:" + port : host + ":" + port;
  }
}
