package io.rockpool.internal.registry;

import io.rockpool.internal.target.Address;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The order in which to try a string's hosts. We dial one at a time, so each has its own slot. */
final class Failover {
  private static final String ANY = "any";

  private Failover() {}

  /** One try: a host, and the {@code targetServerType} that pgjdbc is to insist on there. */
  record Choice(Address host, String serverType) {}

  /**
   * Returns at least one choice.
   *
   * @param lastUsed where the last login succeeded, which is the best guess for the wanted role
   * @param failedRecently hosts that failed lately, which go last
   */
  static List<Choice> order(
      List<Address> written,
      @Nullable String serverType,
      boolean shuffle,
      @Nullable Address lastUsed,
      Predicate<Address> failedRecently) {
    String wanted = serverType == null ? ANY : serverType;
    boolean optional = wanted.startsWith("prefer");
    if (written.size() == 1) {
      return List.of(new Choice(written.get(0), optional ? ANY : wanted));
    }
    List<Address> hosts = new ArrayList<>(written);
    if (shuffle) {
      Collections.shuffle(hosts, ThreadLocalRandom.current());
    } else if (lastUsed != null && !wanted.equals(ANY) && hosts.remove(lastUsed)) {
      hosts.add(0, lastUsed);
    }
    List<Address> failed = hosts.stream().filter(failedRecently).toList();
    hosts.removeAll(failed);
    List<Choice> choices = new ArrayList<>();
    if (optional) {
      String first = wanted.equals("preferPrimary") ? "primary" : "secondary";
      hosts.forEach(host -> choices.add(new Choice(host, first)));
    }
    hosts.addAll(failed);
    hosts.forEach(host -> choices.add(new Choice(host, optional ? ANY : wanted)));
    return choices;
  }
}
