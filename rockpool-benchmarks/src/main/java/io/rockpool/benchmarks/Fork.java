package io.rockpool.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.rockpool.benchmarks.contenders.Entrant;
import io.rockpool.testkit.Tenant;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * A contender in a JVM of its own, so that it starts cold, or runs on another version's classes.
 * Each command is a line of tab-separated words on the child's input, and gets a line in answer.
 */
final class Fork implements AutoCloseable {
  private final Site site;
  private final Process process;
  private final PrintWriter commands;
  private final BufferedReader answers;

  /** What one run did. The CPU times are in microseconds a request. */
  record Lap(double rate, double callerMicros, double serverMicros, double loginsPerRequest) {}

  /** The child has this JVM's options and class path, with {@code firstClasses} ahead of that. */
  Fork(Site site, List<Path> firstClasses) throws IOException {
    this.site = site;
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
    String first = firstClasses.stream().map(path -> path + File.pathSeparator).collect(joining());
    command.addAll(
        List.of("-cp", first + System.getProperty("java.class.path"), Fork.class.getName()));
    process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    commands = new PrintWriter(process.outputWriter(UTF_8), true);
    answers = process.inputReader(UTF_8);
  }

  /** Closes the contender that the child had, and starts another. */
  void open(Scenario scenario, Entrant entrant, List<Tenant> logins) throws IOException {
    String words =
        logins.stream()
            .map(it -> String.join(" ", it.user(), it.password(), it.database(), "" + it.port()))
            .collect(joining("\t"));
    ask("open", scenario.name(), entrant.name(), words);
  }

  Lap run(Duration length, long seed) throws IOException, SQLException {
    double cpuNanos = site.cpuNanos();
    long logins = site.logins();
    String[] answer = ask("run", length.toString(), Long.toString(seed));
    double rate = Double.parseDouble(answer[0]);
    double requests = rate * length.toNanos() / 1e9;
    return new Lap(
        rate,
        Double.parseDouble(answer[1]),
        (site.cpuNanos() - cpuNanos) / 1e3 / requests,
        (site.logins() - logins) / requests);
  }

  private String[] ask(String... words) throws IOException {
    commands.println(String.join("\t", words));
    String answer = answers.readLine();
    if (answer == null) {
      throw new IOException("The forked JVM has failed");
    }
    return answer.split("\t", -1);
  }

  @Override
  public void close() {
    commands.close();
    process.onExit().join();
  }

  /** The child. It ends with its input, or at a failed request. */
  public static void main(String[] args) {
    Main.quietLogs();
    try {
      obey(new BufferedReader(new InputStreamReader(System.in, UTF_8)));
      System.exit(0);
    } catch (IOException | SQLException | InterruptedException | RuntimeException e) {
      System.err.println("The forked JVM has failed: " + e);
      System.exit(1);
    }
  }

  private static void obey(BufferedReader in)
      throws IOException, SQLException, InterruptedException {
    Load load = null;
    for (String line; (line = in.readLine()) != null; ) {
      String[] words = line.split("\t", -1);
      if (words[0].equals("run")) {
        Result result =
            requireNonNull(load)
                .flatOut(Duration.ZERO, Duration.parse(words[1]), Long.parseLong(words[2]));
        if (result.failures() > 0) {
          throw new SQLException(result.failures() + " requests failed");
        }
        System.out.println(result.rate() + "\t" + result.callerMicros());
        continue;
      }
      if (load != null) {
        load.close();
      }
      Scenario scenario = Scenario.named(words[1]);
      List<Tenant> logins =
          Arrays.stream(words, 3, words.length)
              .map(word -> word.split(" ", -1))
              .map(it -> new Tenant(it[0], it[1], it[2], Integer.parseInt(it[3])))
              .toList();
      load = new Load(scenario, Entrant.named(words[2]), logins, () -> Watch.NONE);
      System.out.println("open");
    }
    if (load != null) {
      load.close();
    }
  }
}
