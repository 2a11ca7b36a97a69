package io.rockpool.internal.target;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** Knows which IP addresses are on the public internet, and which ones lead to others. */
final class AddressRanges {
  /**
   * The special-purpose IPv4 ranges, multicast and above, and the address of Azure's host agent.
   */
  private static final List<HostRule> NOT_PUBLIC =
      rules(
          "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24"
              + " 192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24"
              + " 203.0.113.0/24 224.0.0.0/3 168.63.129.16/32"
              // All global IPv6 addresses are in 2000::/3, and these parts of it are special.
              + " ::/3 4000::/2 8000::/1 2001::/23 2001:db8::/32 2002::/16 3fff::/20");

  /** A network with only IPv6 reaches an IPv4 address by putting it after this prefix. */
  private static final List<HostRule> NAT64 = rules("64:ff9b::/96");

  private static final Address ANY_NAME = new Address("", Address.DEFAULT_PORT);

  private AddressRanges() {}

  static boolean isPublic(InetAddress address) {
    InetAddress reached = destination(address);
    return !reached.isAnyLocalAddress() && !contains(NOT_PUBLIC, reached);
  }

  /** Returns the IPv4 address that a NAT64 address stands for, and any other address as it is. */
  static InetAddress destination(InetAddress address) {
    return contains(NAT64, address)
        ? fromBytes(Arrays.copyOfRange(address.getAddress(), 12, 16))
        : unmapped(address);
  }

  /** Turns {@code ::ffff:a.b.c.d} into IPv4. */
  static InetAddress unmapped(InetAddress address) {
    return fromBytes(address.getAddress());
  }

  private static InetAddress fromBytes(byte[] bytes) {
    try {
      return InetAddress.getByAddress(bytes);
    } catch (UnknownHostException e) {
      throw new IllegalStateException("An IP address has 4 or 16 bytes", e);
    }
  }

  private static boolean contains(List<HostRule> ranges, InetAddress address) {
    return ranges.stream().anyMatch(range -> range.matches(ANY_NAME, address));
  }

  private static List<HostRule> rules(String ranges) {
    return Stream.of(ranges.split(" ", -1)).map(HostRule::parse).toList();
  }
}
