package io.rockpool.testkit;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * An installed server that tests can do without. The system property {@code rockpool.test.NAME}
 * gives the path of another build than the one on the {@code PATH}.
 */
record Daemon(String name) {
  /** CI sets {@code rockpool.test.requirePgbouncer}, so that no test of a pooler is skipped. */
  boolean isInstalled() {
    if (Boolean.getBoolean("rockpool.test.requirePgbouncer")) {
      return Files.isExecutable(program());
    }
    return find().isPresent();
  }

  Path program() {
    return find()
        .orElseThrow(
            () ->
                new IllegalStateException("There is no " + name + " on the PATH or in /usr/sbin"));
  }

  private Optional<Path> find() {
    String chosen = System.getProperty("rockpool.test." + name, "");
    if (!chosen.isBlank()) {
      return Optional.of(Path.of(chosen));
    }
    return Stream.of(
            (System.getenv("PATH") + File.pathSeparator + "/usr/sbin").split(File.pathSeparator))
        .map(directory -> Path.of(directory, name))
        .filter(Files::isExecutable)
        .findFirst();
  }

  /** Starts the program, and returns once its log has the words that say it listens. */
  Process start(List<String> arguments, Path log, String ready) throws IOException {
    List<String> command =
        Stream.concat(Stream.of(program().toString()), arguments.stream()).toList();
    Process process =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
    long deadline = System.nanoTime() + Duration.ofSeconds(30).toNanos();
    while (!Files.readString(log).contains(ready)) {
      if (!process.isAlive() || System.nanoTime() - deadline > 0) {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly().onExit().join();
        throw new IOException(name + " did not start:\n" + Files.readString(log));
      }
      Unchecked.run(() -> Thread.sleep(5));
    }
    return process;
  }
}
