package io.rockpool.internal.target;

import java.time.DateTimeException;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The values that a parameter takes. They are checked here because pgjdbc would fail later, after
 * dialling, and quote them; or would take a misspelt one for its default.
 */
final class Syntax {
  static final Syntax TEXT = new Syntax("", value -> value);
  static final Syntax TEXT_OR_EMPTY = new Syntax("", value -> value);

  /** The value of a server setting, which only the server can check. */
  static final Syntax SETTING = new Syntax("", value -> value);

  /** UTF-8 is what pgjdbc always uses, so only another encoding needs to be kept. */
  static final Syntax ENCODING =
      new Syntax("", value -> value.matches("(?i)utf-?8|unicode|auto") ? "" : value);

  /** A time zone as Java spells it. The server reads the sign of an offset the other way round. */
  static final Syntax JAVA_ZONE =
      new Syntax("must be a time zone, such as UTC, Asia/Tokyo or GMT%2B8", Syntax::serverZone);

  /** pgjdbc reads a name without a value as false. */
  static final Syntax BOOLEAN = oneOf("true", "false", ">false");

  /** pgjdbc turns seconds into an int of milliseconds. */
  static final Syntax SECONDS = number(0, Integer.MAX_VALUE / 1000);

  static final Syntax COUNT = number(0, Integer.MAX_VALUE);
  static final Syntax COUNT_OR_MINUS_ONE = number(-1, Integer.MAX_VALUE);

  /** For libpq, a negative timeout is no timeout. */
  static final Syntax LIBPQ_SECONDS =
      new Syntax(
          SECONDS.complaint,
          value -> Long.parseLong(value.strip()) < 0 ? "0" : SECONDS.read(value));

  /** Reads milliseconds, and gives the whole seconds that cover them. */
  static final Syntax MILLIS_AS_SECONDS =
      new Syntax(
          COUNT.complaint,
          value ->
              COUNT.read(value) == null
                  ? null
                  : SECONDS.read(Long.toString((Long.parseLong(value.strip()) + 999) / 1000)));

  /** The size of another driver's statement cache, which matters only when it is zero. */
  static final Syntax ZERO_OR_UNSET =
      new Syntax(COUNT.complaint, value -> Integer.parseInt(value) == 0 ? "0" : "");

  /** One schema by its exact name, as an element of a search path. */
  static final Syntax SCHEMA = new Syntax("", Text::identifier);

  static final Syntax AUTH_METHODS =
      new Syntax(
          "must list some of password, md5, gss, sspi, scram-sha-256 and none, once each, and"
              + " with '!' before all or none of them",
          value -> value.isEmpty() || !AuthMethods.allowedBy(value).isEmpty() ? value : null);

  private static final String TYPE =
      "\\d{0,10}|unspecified|void|cidr|inet|macaddr8?|tsvector|tsquery|(int[248]|text|numeric|float[48]"
          + "|bool|date|time(stamp)?(tz)?|bytea|(var|bp)?char|oid|money|name|(var)?bit|interval|uuid|xml"
          + "|point|box|jsonb?|ref_?cursor|line|lseg|path|polygon|circle|record)(_array)?";

  /** The types that pgjdbc knows by name, or any type's OID. */
  static final Syntax TYPES =
      new Syntax(
          "must list type names or OIDs",
          value ->
              Stream.of(value.split(",")).allMatch(type -> type.matches("(?i)" + TYPE))
                  ? value
                  : null);

  static final Syntax VERSION =
      matching("[1-9]\\d{0,5}(\\.\\d{1,2}){0,2}([a-z]\\w*)?", "a server version, such as 15");
  static final Syntax MEMORY =
      matching("\\d{1,12}[KMGT]?|\\d{1,3}(p|pct|percent)", "a size, such as 100M or 10p");

  private final String complaint;
  private final Function<String, @Nullable String> reader;

  private Syntax(String complaint, Function<String, @Nullable String> reader) {
    this.complaint = complaint;
    this.reader = reader;
  }

  /** Accepts these words in any letter case. The entry {@code a>b} accepts a and reads it as b. */
  static Syntax oneOf(String... words) {
    Map<String, String> meanings = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    List<String> shown = new ArrayList<>();
    for (String word : words) {
      int arrow = word.indexOf('>');
      String written = arrow < 0 ? word : word.substring(0, arrow);
      meanings.put(written, word.substring(arrow + 1));
      if (!written.isEmpty()) {
        shown.add(written);
      }
    }
    return new Syntax("must be one of " + String.join(", ", shown), meanings::get);
  }

  static Syntax number(int min, int max) {
    return new Syntax(
        "must be a whole number from " + min + " to " + max,
        value -> {
          long number = Long.parseLong(value.strip());
          return number >= min && number <= max ? Long.toString(number) : null;
        });
  }

  private static Syntax matching(String regex, String what) {
    return new Syntax("must be " + what, keptIf(regex));
  }

  /** Accepts only the words that ask for what happens anyway. */
  static Syntax onlyDefault(String regex, String why) {
    return new Syntax("is not supported with this value: " + why, keptIf("(?i)" + regex));
  }

  private static Function<String, @Nullable String> keptIf(String regex) {
    Pattern pattern = Pattern.compile(regex);
    return value -> pattern.matcher(value).matches() ? value : null;
  }

  private static @Nullable String serverZone(String id) {
    if (id.equalsIgnoreCase("local") || id.equalsIgnoreCase("server")) {
      return "";
    }
    try {
      // In a JDBC URL, an unescaped plus sign has become a space.
      ZoneId zone = ZoneId.of(id.equalsIgnoreCase("utc") ? "UTC" : id.replace(' ', '+'));
      if (!(zone.normalized() instanceof ZoneOffset offset)) {
        return zone.getId();
      }
      int seconds = offset.getTotalSeconds();
      return seconds == 0 ? "UTC" : "GMT" + ZoneOffset.ofTotalSeconds(-seconds);
    } catch (DateTimeException e) {
      return null;
    }
  }

  static Syntax unsupported(String why) {
    return new Syntax("is not supported: " + why, value -> null);
  }

  /** Returns the value in its canonical spelling, or null if it is not acceptable. */
  @Nullable String read(String value) {
    try {
      return reader.apply(value);
    } catch (NumberFormatException e) {
      return null; // The exception is dropped because it quotes the value.
    }
  }

  /** What to say after the parameter's name when {@link #read} gives null. */
  String complaint() {
    return complaint;
  }
}
