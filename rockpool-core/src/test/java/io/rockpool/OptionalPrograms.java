package io.rockpool;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.regex.Pattern;

/** Finds the programs that some tests use, and that a build must be able to do without. */
public final class OptionalPrograms {
  private OptionalPrograms() {}

  /** Whether the program runs, and its answer to this argument matches the pattern somewhere. */
  public static boolean answers(String program, String argument, String pattern) {
    try {
      Process process = new ProcessBuilder(program, argument).redirectErrorStream(true).start();
      return Pattern.compile(pattern)
          .matcher(new String(process.getInputStream().readAllBytes(), UTF_8))
          .find();
    } catch (IOException e) {
      return false;
    }
  }
}
