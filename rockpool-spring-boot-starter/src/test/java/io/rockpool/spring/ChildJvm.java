package io.rockpool.spring;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** The outcome of a main class that ran with only the jars that the starter requires. */
record ChildJvm(int exitCode, String output) {
  private static final String REQUIRED =
      "(spring-(core|beans|context|aop|expression|jdbc|tx|boot(-(autoconfigure|jdbc|sql|transaction"
          + "|persistence))?)|rockpool-.*|postgresql|caffeine|slf4j-api|commons-logging|jspecify"
          + "|micrometer-(commons|observation)|logback-.*|jakarta.annotation-api)-\\d.*";

  /** Each of {@code others} takes the place of the jar of the same artifact, as a BOM would. */
  static ChildJvm run(List<Path> others, Class<?> main, String... args) throws Exception {
    List<String> replaced = others.stream().map(ChildJvm::artifact).toList();
    Stream<Path> required =
        ownClassPath()
            .filter(
                entry ->
                    Files.isDirectory(entry) || entry.getFileName().toString().matches(REQUIRED))
            .filter(entry -> !replaced.contains(artifact(entry)));
    List<String> classPath = Stream.concat(others.stream(), required).map(Path::toString).toList();

    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.add("-XX:TieredStopAtLevel=1");
    command.addAll(List.of("-cp", String.join(File.pathSeparator, classPath), main.getName()));
    command.addAll(List.of(args));
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    return new ChildJvm(process.waitFor(), output);
  }

  /** The jars that the build copied to {@code target/<directory>}. */
  static List<Path> jarsIn(String directory) throws IOException {
    try (Stream<Path> jars = Files.list(Path.of("target", directory))) {
      return jars.toList();
    }
  }

  /** The jars of the tests' own class path whose artifact matches {@code pattern}. */
  static List<Path> jarsNamed(String pattern) {
    return ownClassPath().filter(entry -> artifact(entry).matches(pattern)).toList();
  }

  private static Stream<Path> ownClassPath() {
    return Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator, -1))
        .map(Path::of);
  }

  private static String artifact(Path jar) {
    return jar.getFileName().toString().replaceFirst("-\\d.*", "");
  }
}
