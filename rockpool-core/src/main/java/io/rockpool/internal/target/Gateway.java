package io.rockpool.internal.target;

/**
 * The near end of a tunnel, without its secrets.
 *
 * @param kind the protocol, such as {@code ssh}
 * @param user empty if the gateway asks for none
 */
public record Gateway(String kind, String user, Address address) {
  @Override
  public String toString() {
    return Text.printable(kind + "://" + (user.isEmpty() ? "" : user + "@") + address);
  }
}
