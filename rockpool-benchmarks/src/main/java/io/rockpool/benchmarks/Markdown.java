package io.rockpool.benchmarks;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** A report in the making. Tables are padded, so that they also read well in a terminal. */
public final class Markdown {
  private static final Path DIRECTORY = Path.of("target");

  private final StringBuilder text = new StringBuilder();

  /** Three significant digits or more, and a dash for what was not measured. */
  public static String number(double value) {
    if (!Double.isFinite(value)) {
      return "-";
    }
    int decimals = value == 0 || value >= 100 ? 0 : value >= 10 ? 1 : value >= 1 ? 2 : 3;
    return String.format(Locale.ROOT, "%,." + decimals + "f", value);
  }

  public static String ratio(double value) {
    return number(value) + (Double.isFinite(value) ? "x" : "");
  }

  /** The machine and the versions that a report's figures belong to. */
  public static String platform(Site site) {
    return "%d cores, %s %s, Java %s, PostgreSQL %d on the same machine with SCRAM logins."
        .formatted(
            Runtime.getRuntime().availableProcessors(),
            System.getProperty("os.name"),
            System.getProperty("os.arch"),
            System.getProperty("java.version"),
            site.server().majorVersion());
  }

  public void paragraph(String paragraph) {
    text.append(paragraph.strip()).append("\n\n");
  }

  public void table(List<String> header, List<List<String>> rows) {
    List<List<String>> lines = new ArrayList<>(rows);
    lines.add(0, header);
    List<String> rules = new ArrayList<>();
    for (int i = 0; i < header.size(); i++) {
      int column = i;
      int width = lines.stream().mapToInt(line -> line.get(column).length()).reduce(3, Math::max);
      rules.add("-".repeat(width));
    }
    lines.add(1, rules);
    for (List<String> line : lines) {
      for (int column = 0; column < line.size(); column++) {
        text.append(("| %-" + rules.get(column).length() + "s ").formatted(line.get(column)));
      }
      text.append("|\n");
    }
    text.append('\n');
  }

  /** Prints the report, and keeps it under {@code target}. */
  public void publish(String fileName) {
    System.out.print(text);
    System.err.println("wrote " + save(fileName));
  }

  Path save(String fileName) {
    try {
      return Files.writeString(Files.createDirectories(DIRECTORY).resolve(fileName), text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public String toString() {
    return text.toString();
  }
}
