package io.rockpool.internal.registry;

import io.rockpool.PoolRegistry;
import io.rockpool.SessionReset;
import io.rockpool.WhenFull;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the {@code ROCKPOOL_} variables into a builder. A blank variable counts as unset. */
public final class Environment {
  private static final Pattern QUOTED = Pattern.compile("([\"'])(.*)\\1", Pattern.DOTALL);
  private static final Pattern NUMBER =
      Pattern.compile("[+-]?(\\d{1,9}|\\d{1,3}([,_]\\d{3}){1,2})");
  private static final Pattern DURATION = Pattern.compile("(\\d{1,9}(?:\\.\\d{1,3})?) *([a-z]+)");

  private final Map<String, String> variables;

  private Environment(Map<String, String> variables) {
    this.variables = variables;
  }

  public static void apply(Map<String, String> variables, PoolRegistry.Builder to) {
    Environment env = new Environment(variables);
    env.read(
        env.firstSet("ROCKPOOL_MAX_POOLS", "NTNT_POSTGRES_MAX_SHARED_POOLS"),
        Environment::number,
        to::maxPools);
    env.read(
        env.firstSet("ROCKPOOL_POOL_SIZE", "NTNT_DB_POOL_SIZE"), Environment::number, to::poolSize);
    env.read(
        "ROCKPOOL_MAX_CONNECTIONS_PER_SERVER", Environment::number, to::maxConnectionsPerServer);
    env.read("ROCKPOOL_MAX_CONNECTIONS", Environment::number, to::maxConnections);
    env.read("ROCKPOOL_WHEN_FULL", text -> choice(text, WhenFull.values()), to::whenFull);
    env.read("ROCKPOOL_POOL_WARNING_THRESHOLD", Environment::number, to::poolWarningThreshold);
    env.read("ROCKPOOL_ACQUIRE_TIMEOUT", Environment::duration, to::acquireTimeout);
    env.read("ROCKPOOL_IDLE_TIMEOUT", Environment::duration, to::idleTimeout);
    env.read("ROCKPOOL_MAX_LIFETIME", Environment::duration, to::maxLifetime);
    env.read("ROCKPOOL_LEAK_WARNING_AFTER", Environment::duration, to::leakWarningAfter);
    env.read("ROCKPOOL_TRACE_LEAKS", Environment::flag, to::traceLeaks);
    env.read("ROCKPOOL_CLOSE_TIMEOUT", Environment::duration, to::closeTimeout);
    env.read(
        "ROCKPOOL_SESSION_RESET", text -> choice(text, SessionReset.values()), to::sessionReset);
    env.read("ROCKPOOL_SHARE_ACROSS_ROLES", Environment::flag, to::shareAcrossRoles);
    env.read("ROCKPOOL_STATEMENT_TIMEOUT", Environment::duration, to::statementTimeout);
    env.read("ROCKPOOL_SERVER_TIME_ZONE", Environment::flag, to::serverTimeZone);
    env.read("ROCKPOOL_PUBLIC_HOSTS_ONLY", Environment::flag, to::publicHostsOnly);
    env.read("ROCKPOOL_DENIED_HOSTS", Environment::list, to::deniedHosts);
    env.read("ROCKPOOL_ALLOWED_HOSTS", Environment::list, to::allowedHosts);
    env.read("ROCKPOOL_TRUSTED_PARAMETERS", Environment::list, to::trustedParameters);
    env.read("ROCKPOOL_AMBIENT_CREDENTIALS", Environment::flag, to::ambientCredentials);
  }

  private String firstSet(String name, String otherName) {
    return value(name).isEmpty() ? otherName : name;
  }

  /** Returns the value without surrounding quotes, which env files often leave in. */
  private String value(String name) {
    String text = variables.getOrDefault(name, "").strip();
    Matcher quoted = QUOTED.matcher(text);
    return quoted.matches() ? quoted.group(2).strip() : text;
  }

  /** The message leaves the value out: a variable may have been given a secret by mistake. */
  private <T> void read(String name, Function<String, T> parser, Consumer<T> setter) {
    String text = value(name);
    try {
      if (!text.isEmpty()) {
        setter.accept(parser.apply(text));
      }
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(name + ": " + e.getMessage(), e);
    }
  }

  private static int number(String text) {
    if (!NUMBER.matcher(text).matches()) {
      throw new IllegalArgumentException("expected a whole number of up to nine digits");
    }
    return Integer.parseInt(text.replaceAll("[,_]", ""));
  }

  private static Duration duration(String text) {
    Matcher parts = DURATION.matcher(text.toLowerCase(Locale.ROOT));
    if (parts.matches()) {
      long unitNanos = unit(parts.group(2)).getDuration().toNanos();
      return Duration.ofNanos((long) (Double.parseDouble(parts.group(1)) * unitNanos));
    }
    try {
      return Duration.parse(text);
    } catch (DateTimeParseException e) {
      throw notADuration();
    }
  }

  private static ChronoUnit unit(String name) {
    return switch (name) {
      case "ms", "millis", "milliseconds" -> ChronoUnit.MILLIS;
      case "s", "sec", "secs", "second", "seconds" -> ChronoUnit.SECONDS;
      case "m", "min", "mins", "minute", "minutes" -> ChronoUnit.MINUTES;
      case "h", "hour", "hours" -> ChronoUnit.HOURS;
      case "d", "day", "days" -> ChronoUnit.DAYS;
      default -> throw notADuration();
    };
  }

  /** A bare number is refused, because other pools read it as milliseconds and libpq as seconds. */
  private static IllegalArgumentException notADuration() {
    return new IllegalArgumentException("expected a time with its unit, such as 500ms, 10s or 5m");
  }

  private static <E extends Enum<E>> E choice(String text, E[] choices) {
    return Arrays.stream(choices)
        .filter(choice -> choice.name().equalsIgnoreCase(text))
        .findFirst()
        .orElseThrow(
            () -> new IllegalArgumentException("expected one of " + Arrays.toString(choices)));
  }

  private static boolean flag(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "true", "yes", "on", "1" -> true;
      case "false", "no", "off", "0" -> false;
      default -> throw new IllegalArgumentException("expected true or false");
    };
  }

  private static String[] list(String text) {
    return Arrays.stream(text.split("[,;\\s]+", -1))
        .filter(item -> !item.isEmpty())
        .toArray(String[]::new);
  }
}
