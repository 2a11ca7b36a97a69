package io.rockpool.internal.target;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What a connection string means, without its secrets. Immutable, and small: a pool keeps one. */
public final class Target {
  private static final int MAX_DATABASE_BYTES = 63;

  private final List<Address> hosts;
  private final @Nullable String namedDatabase;
  private final String user;
  private final Map<String, String> parameters;

  /** A null database follows the user. */
  Target(
      List<Address> hosts,
      @Nullable String namedDatabase,
      String user,
      Map<String, String> parameters) {
    this.hosts = List.copyOf(hosts);
    this.namedDatabase = namedDatabase;
    this.user = user;
    this.parameters =
        parameters.isEmpty() ? Map.of() : Collections.unmodifiableMap(new TreeMap<>(parameters));
    if (Text.wireLength(database()) > MAX_DATABASE_BYTES) {
      throw new IllegalArgumentException(
          "the database name"
              + (namedDatabase == null ? ", which defaults to the user," : "")
              + " is longer than 63 bytes, and the server would cut it to another name");
    }
  }

  Target withUser(String user) {
    return new Target(hosts, namedDatabase, user, parameters);
  }

  /** Returns from 1 to 32 servers, in failover order. */
  public List<Address> hosts() {
    return hosts;
  }

  /**
   * The name of the database. Names over 63 bytes, which the server would truncate, are refused at
   * parsing, so comparing this string is enough to find every pool on a database.
   */
  public String database() {
    return namedDatabase == null ? user : namedDatabase;
  }

  /** What a connection to one of the hosts counts against. */
  public Share share(Address host) {
    return new Share(host);
  }

  /** Returns the user as written. It may exceed 63 bytes, because poolers route by long names. */
  public String user() {
    return user;
  }

  /** Returns the parameters by pgjdbc's names, sorted, with no secrets and no defaults. */
  public Map<String, String> parameters() {
    return parameters;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Target that
        && hosts.equals(that.hosts)
        && database().equals(that.database())
        && user.equals(that.user)
        && parameters.equals(that.parameters);
  }

  @Override
  public int hashCode() {
    return Objects.hash(hosts, database(), user, parameters);
  }

  /** {@code user@host:port,host:port/database}, safe in a log line. */
  @Override
  public String toString() {
    return label("");
  }

  String label(String afterUser) {
    String servers = hosts.stream().map(Address::toString).collect(Collectors.joining(","));
    return Text.printable(user + afterUser + "@" + servers + "/" + database());
  }
}
