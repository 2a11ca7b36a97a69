package io.rockpool.testkit.mock;

import io.rockpool.testkit.mock.Imitation.Habit;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A client's startup packet, sorted as a pooler sorts it. Names are in lower case.
 *
 * @param identity the user and the database
 * @param forwarded the startup packet for a backend
 * @param applied what is given to a backend with {@code SET}
 */
record Login(
    Map<String, String> identity, Map<String, String> forwarded, Map<String, String> applied) {
  private static final Pattern OPTION = Pattern.compile("(?:-c\\s*|--)([^=]+)=((?:\\\\.|\\S)*)");

  static Login of(Message packet, Imitation imitation) throws Refusal {
    List<String> strings = List.of(packet.body().substring(4).split("\0", -1));
    Login login = new Login(new HashMap<>(), new HashMap<>(), new HashMap<>());
    for (int i = 0; !strings.get(i).isEmpty(); i += 2) {
      login.sort(strings.get(i).toLowerCase(Locale.ROOT), strings.get(i + 1), imitation);
    }
    login.forwarded.putAll(login.identity);
    if (imitation == Imitation.PGAGROAL) {
      login.forwarded.put("application_name", "pgagroal");
    }
    return login;
  }

  private void sort(String name, String value, Imitation imitation) throws Refusal {
    if (name.equals("user") || name.equals("database")) {
      identity.put(name, value);
    } else if (imitation.forwards(name)) {
      forwarded.put(name, value);
    } else if (name.equals("options")) {
      if (imitation.has(Habit.REFUSES_OPTIONS)) {
        throw new Refusal("0A000", "Feature not supported: command-line options");
      }
      for (Matcher option = OPTION.matcher(value); option.find(); ) {
        sort(
            option.group(1).toLowerCase(Locale.ROOT),
            option.group(2).replaceAll("\\\\(.)", "$1"),
            imitation);
      }
    } else if (imitation.applies(name)) {
      applied.put(name, value);
    } else if (imitation.has(Habit.REFUSES_THE_REST)) {
      throw new Refusal("08P01", "unsupported startup parameter: " + name);
    }
  }
}
