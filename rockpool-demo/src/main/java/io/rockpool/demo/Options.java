package io.rockpool.demo;

import static java.util.Objects.requireNonNullElse;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.UnmatchedArgumentException;

/** What the command line asks for. */
@Command(
    name = "./demo",
    sortOptions = false,
    abbreviateSynopsis = true,
    separator = " ",
    description = {
      "Serves many tenants over HTTP through one Rockpool registry, drives skewed traffic at them"
          + " and checks every bound and every answer. Starts an embedded PostgreSQL, unless you"
          + " give connection strings. On those it only reads.",
      ""
    },
    footer = {"", "Exit code: 0 all held, 1 a bound broke or a request failed, 2 could not start."})
final class Options {
  static final int MAX_TENANTS = 5000;
  private static final Pattern OPTION_NAME = Pattern.compile("--[a-z-]+|-[a-zA-Z]");

  @Parameters(
      paramLabel = "STRING",
      description = "Your own connection strings, each in quotes. Other users can see them in ps.")
  List<String> strings = new ArrayList<>();

  @Option(
      names = "--file",
      paramLabel = "FILE",
      description = "Read connection strings, one a line, from FILE, or from stdin if it is -.")
  @Nullable Path file;

  @Option(names = "--serve", description = "After the traffic, keep serving until Ctrl-C.")
  boolean serve;

  @Option(names = "--port", paramLabel = "N", description = "HTTP port (default: a free one).")
  int port;

  @Option(
      names = "--seconds",
      paramLabel = "N",
      description = "Length of the traffic (default: 15). With --serve it may be 0.")
  int seconds = 15;

  @Option(names = "--tenants", paramLabel = "N", description = "Embedded tenants (default: 300).")
  private @Nullable Integer tenants;

  @Option(names = "--clients", paramLabel = "N", description = "Requests at once (default: 16).")
  int clients = 16;

  @Option(
      names = "--pause",
      paramLabel = "MS",
      description = "Each client's rest between requests (default: 0, or 100 on your own strings).")
  private @Nullable Integer pauseMillis;

  @Option(names = "--max-pools", paramLabel = "N", description = "Pools in all (default: 50).")
  int maxPools = 50;

  @Option(
      names = "--max-connections",
      paramLabel = "N",
      description = "Connections in all (default: 20).")
  int maxConnections = 20;

  @Option(names = "--pool-size", paramLabel = "N", description = "Connections a pool (default: 4).")
  private @Nullable Integer poolSize;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  static Options parse(String... args) {
    Options options = new Options();
    try {
      new CommandLine(options).setSeparator("=").setExpandAtFiles(false).parseArgs(args);
    } catch (ParameterException e) {
      throw new CannotStart(explain(e) + " See ./demo --help.");
    }
    options.check();
    return options;
  }

  static String usage() {
    return new CommandLine(new Options()).getUsageMessage(CommandLine.Help.Ansi.OFF);
  }

  // Picocli's own messages quote the argument, which may be a misplaced connection string.
  private static String explain(ParameterException e) {
    if (e instanceof UnmatchedArgumentException unmatched) {
      Matcher name = OPTION_NAME.matcher(unmatched.getUnmatched().get(0));
      return name.lookingAt() ? "Unknown option " + name.group() + "." : "Unknown option.";
    }
    Object culprit = e.getArgSpec();
    if (e instanceof CommandLine.MissingParameterException missing) {
      culprit = missing.getMissing().get(0);
    } else if (e instanceof CommandLine.OverwrittenOptionException twice) {
      return ((OptionSpec) twice.getOverwritten()).longestName() + " is given twice.";
    }
    if (culprit instanceof OptionSpec option) {
      String value = option.type() == Path.class ? "a file name" : "a whole number";
      return option.longestName()
          + (option.type() == boolean.class ? " takes no value." : " needs " + value + ".");
    }
    return "The arguments make no sense.";
  }

  private void check() {
    checkRange("--port", port, 0, 65_535);
    checkRange("--seconds", seconds, serve ? 0 : 1, 86_400);
    checkRange("--tenants", tenants(), 1, MAX_TENANTS);
    checkRange("--clients", clients, 1, 128);
    checkRange("--pause", pause().toMillis(), 0, 1000);
    checkRange("--max-pools", maxPools, 1, MAX_TENANTS);
    checkRange("--max-connections", maxConnections, 1, 200);
    checkRange("--pool-size", poolSize(), 1, maxConnections);
    if (tenants != null && hasOwnStrings()) {
      throw new CannotStart("--tenants is for the embedded server. Your strings are the tenants.");
    }
  }

  private static void checkRange(String option, long value, int least, int most) {
    if (value < least || value > most) {
      throw new CannotStart(
          "%s must be from %d to %d, not %d.".formatted(option, least, most, value));
    }
  }

  boolean hasOwnStrings() {
    return file != null || !strings.isEmpty();
  }

  int tenants() {
    return requireNonNullElse(tenants, 300);
  }

  int poolSize() {
    return requireNonNullElse(poolSize, Math.min(4, maxConnections));
  }

  Duration pause() {
    return Duration.ofMillis(requireNonNullElse(pauseMillis, hasOwnStrings() ? 100 : 0));
  }
}
