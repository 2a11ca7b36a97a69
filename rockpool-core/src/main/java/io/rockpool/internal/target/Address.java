package io.rockpool.internal.target;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A server as written: aliases of one machine are different addresses.
 *
 * @param host a lower-cased name, an IP address without brackets, or the directory of a Unix socket
 */
public record Address(String host, int port) {
  static final int DEFAULT_PORT = 5432;
  private static final int MAX_HOST_LENGTH = 254;
  private static final Pattern NAME = Pattern.compile("(?:[\\w-]++\\.?)++");
  private static final Pattern IPV4 =
      Pattern.compile("%s(?:\\.%<s){3}".formatted("(?:25[0-5]|(?:2[0-4]|1\\d|[1-9]|)\\d)"));
  private static final Pattern IPV6 = Pattern.compile("([\\p{Alnum}:.]++)(?:%" + NAME + ")?");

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
    return NAME.matcher(text).matches();
  }

  /**
   * The address that a host spells in standard notation, with no lookup. Null for names, and for
   * spellings such as {@code 127.1} or {@code 010.0.0.1}, on which resolvers disagree.
   */
  public static @Nullable InetAddress literal(String host) {
    try {
      Matcher ipv6 = IPV6.matcher(host);
      // The JDK sends neither a name in brackets nor four such numbers to a resolver.
      if (host.indexOf(':') >= 0) {
        return ipv6.matches() ? InetAddress.getByName("[" + ipv6.group(1) + "]") : null;
      }
      return IPV4.matcher(host).matches() ? InetAddress.getByName(host) : null;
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
