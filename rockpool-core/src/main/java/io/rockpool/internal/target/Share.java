package io.rockpool.internal.target;

import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The server that a connection counts against, for budgets, back-pressure and draining. One address
 * can lead to many servers.
 *
 * @param gateway where the tunnel to it begins, if there is one
 * @param instance what a socket factory dials in place of the address, or empty
 * @param project what a provider's pooler at the address routes by, or empty
 */
public record Share(Address address, @Nullable Address gateway, String instance, String project) {

  public static Share of(Target target, Route route) {
    Map<String, String> way = route.way();
    String instance =
        way.getOrDefault("cloudSqlInstance", way.getOrDefault("alloydbInstanceName", ""));
    String argument = way.getOrDefault("socketFactoryArg", "");
    if (way.getOrDefault("socketFactory", "").startsWith("com.google.cloud.")
        && instance.isEmpty()) {
      instance = argument;
    }
    Gateway gateway = route.gateway();
    return new Share(
        route.address(),
        gateway == null ? null : gateway.address(),
        way.containsKey("socketFactory") ? instance : "",
        project(target.user(), route.address().host()));
  }

  /**
   * Supabase's pooler takes the project from the end of the user name. Elsewhere a dot is part of
   * an ordinary name, such as {@code john.doe}, unless the name begins with {@code postgres.}.
   */
  private static String project(String user, String host) {
    boolean routed = user.startsWith("postgres.") || host.endsWith(".pooler.supabase.com");
    int dot = user.lastIndexOf('.');
    return routed && dot >= 0 ? user.substring(dot + 1) : "";
  }

  /** Whether a drain of this share covers the other. One that names no project covers them all. */
  public boolean includes(Share other) {
    return address.equals(other.address)
        && Objects.equals(gateway, other.gateway)
        && instance.equals(other.instance)
        && (project.isEmpty() || project.equals(other.project));
  }

  /** Gives {@code host:port}, and after it whatever tells this server from others there. */
  @Override
  public String toString() {
    return Text.printable(
        address
            + (gateway == null ? "" : " via " + gateway)
            + (instance.isEmpty() ? "" : " " + instance)
            + (project.isEmpty() ? "" : " " + project));
  }
}
