package io.rockpool.internal.target;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.URLEncoder;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.postgresql.Driver;

class RandomStringsTest {
  private static final int[] ALPHABET =
      "abcXYZ019 \t\n@:/?#&=+%,;'\"\\[]{}<>*$.-_\u00e9\u00a0\u200b\u5bc6\ud83d\udd11"
          .codePoints()
          .toArray();
  private static final List<String> HOSTS =
      List.of("db.example.com", "pg_1", "192.0.2.7", "2001:db8::1", "::ffff:192.0.2.1");

  private final Random random = new Random(20270102);

  @Test
  void allThreeGrammarsReadBackWhatWasWritten() throws SQLException {
    Fingerprinter fingerprinter = new Fingerprinter();
    for (int i = 0; i < 300; i++) {
      List<Address> hosts = hosts();
      Map<String, String> values = values(text());
      Access uri = Access.parse(uri(hosts, values));
      Map<String, String> found = new TreeMap<>(uri.target().parameters());
      found.put("dbname", uri.target().database());
      found.put("user", uri.target().user());
      found.put("password", uri.password());
      assertThat(found).isEqualTo(values);
      assertThat(uri.target().hosts()).isEqualTo(hosts);
      for (String other : List.of(jdbc(hosts, values), keywords(hosts, values))) {
        assertThat(Access.parse(other)).as(other).isEqualTo(uri);
        assertThat(fingerprinter.key(Access.parse(other))).isEqualTo(fingerprinter.key(uri));
      }
    }
  }

  /** With raw characters thrown into the values, where the two parsers could disagree. */
  @Test
  void anAcceptedJdbcUrlMeansWhatItMeansToPgjdbc() throws SQLException {
    int compared = 0;
    for (int i = 0; i < 500; i++) {
      String url =
          jdbc(hosts(), values(text())) + "&password=" + text() + "z&options=" + text() + "z";
      if (ConnectionStringFuzzer.check(url).startsWith("Invalid")) {
        continue;
      }
      Access ours = Access.parse(url);
      Target target = ours.target();
      Properties expected = new Properties();
      expected.putAll(target.parameters());
      expected.put("PGHOST", each(target.hosts(), h -> h.toString().replaceFirst(":\\d+$", "")));
      expected.put("PGPORT", each(target.hosts(), h -> Integer.toString(h.port())));
      expected.put("PGDBNAME", target.database());
      expected.put("user", target.user());
      expected.put("password", ours.password());
      assertThat(Driver.parseURL(url, null)).as(url).isEqualTo(expected);
      compared++;
    }
    assertThat(compared).isGreaterThan(100);
  }

  @Test
  void noMutationPutsAPasswordInAnError() {
    int failures = 0;
    for (int i = 0; i < 1000; i++) {
      List<Address> hosts = hosts();
      Map<String, String> values = values("Kvq7Zorb");
      for (String clean :
          List.of(uri(hosts, values), jdbc(hosts, values), keywords(hosts, values))) {
        StringBuilder input = new StringBuilder(clean);
        // Half of the edits land in or beside the password.
        int at =
            random.nextBoolean()
                ? Math.min(clean.indexOf("Kvq7") - 2 + random.nextInt(11), clean.length())
                : random.nextInt(clean.length());
        input.replace(at, at + random.nextInt(3), text());
        String message = ConnectionStringFuzzer.check(input.toString());
        assertThat(message.matches("(?is).*(kvq|zor|orb).*")).as(message).isFalse();
        failures += message.startsWith("Invalid") ? 1 : 0;
      }
    }
    assertThat(failures).isGreaterThan(1000);
  }

  private List<Address> hosts() {
    List<Address> hosts = new ArrayList<>();
    for (int i = random.nextInt(3); i >= 0; i--) {
      hosts.add(new Address(HOSTS.get(random.nextInt(HOSTS.size())), 1 + random.nextInt(65535)));
    }
    return hosts;
  }

  private Map<String, String> values(String password) {
    Map<String, String> values = new TreeMap<>();
    values.put("dbname", text());
    values.put("user", text());
    values.put("password", password);
    for (String name : List.of("ApplicationName", "currentSchema", "options")) {
      if (random.nextBoolean()) {
        values.put(name, text());
      }
    }
    return values;
  }

  private String text() {
    int[] points =
        random.ints(1 + random.nextInt(6), 0, ALPHABET.length).map(i -> ALPHABET[i]).toArray();
    return new String(points, 0, points.length);
  }

  private static String uri(List<Address> hosts, Map<String, String> values) {
    Map<String, String> rest = new TreeMap<>(values);
    String credentials = encode(rest.remove("user")) + ":" + encode(rest.remove("password"));
    return ("postgres://" + credentials + "@" + location(hosts, rest)).replace("+", "%20");
  }

  private static String jdbc(List<Address> hosts, Map<String, String> values) {
    return "jdbc:postgresql://" + location(hosts, new TreeMap<>(values));
  }

  private static String location(List<Address> hosts, Map<String, String> rest) {
    String path = each(hosts, Address::toString) + "/" + encode(rest.remove("dbname"));
    return rest.entrySet().stream()
        .map(e -> e.getKey() + "=" + encode(e.getValue()))
        .collect(joining("&", path + "?", ""));
  }

  static String keywords(List<Address> hosts, Map<String, String> values) {
    String start =
        "host=" + each(hosts, Address::host) + " port=" + each(hosts, h -> "" + h.port()) + " ";
    return values.entrySet().stream()
        .map(e -> e.getKey() + "='" + e.getValue().replace("\\", "\\\\").replace("'", "\\'") + "'")
        .collect(joining(" ", start, ""));
  }

  private static String each(List<Address> hosts, Function<Address, String> part) {
    return hosts.stream().map(part).collect(joining(","));
  }

  private static String encode(String value) {
    return URLEncoder.encode(value, UTF_8).replace("*", "%2A");
  }
}
