package io.rockpool.internal.target;

import static io.rockpool.internal.target.Errors.malformed;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads one service from libpq's connection service files. */
public final class ServiceFile {
  private ServiceFile() {}

  /**
   * Looks in the user's file and then in the system's, as libpq does.
   *
   * @param named the string's {@code servicefile}, which replaces the user's file
   */
  static Draft read(String service, @Nullable String named) throws SQLException {
    String chosen = named == null ? System.getenv("PGSERVICEFILE") : named;
    List<Path> files = new ArrayList<>();
    files.add(chosen == null ? usersFile(".pg_service.conf", ".pg_service.conf") : Path.of(chosen));
    if (chosen != null && !Files.isRegularFile(files.get(0))) {
      throw malformed("the service file that servicefile or PGSERVICEFILE names does not exist");
    }
    String system = System.getenv("PGSYSCONFDIR");
    if (system != null) {
      files.add(Path.of(system, "pg_service.conf"));
    }
    for (Path file : files) {
      Draft found = Files.isRegularFile(file) ? section(lines(file), service) : null;
      if (found != null) {
        return found;
      }
    }
    throw malformed("no service file defines its service; the files looked for are " + files);
  }

  /** Where libpq keeps a user's file: by one name under the home, and another on Windows. */
  public static Path usersFile(String inHome, String onWindows) {
    String windows = System.getenv("APPDATA");
    return windows == null
        ? Path.of(System.getProperty("user.home"), inHome)
        : Path.of(windows, "postgresql", onWindows);
  }

  private static List<String> lines(Path file) throws SQLException {
    try {
      return Files.readString(file).replace("\ufeff", "").lines().map(String::strip).toList();
    } catch (IOException e) {
      throw malformed("the service file " + file + " cannot be read as UTF-8 text");
    }
  }

  private static @Nullable Draft section(List<String> lines, String service) throws SQLException {
    // As in libpq, anything may follow a header's bracket, and the first of equal names wins.
    int header = 0;
    while (header < lines.size() && !lines.get(header).startsWith("[" + service + "]")) {
      header++;
    }
    if (header == lines.size()) {
      return null;
    }
    Set<String> seen = new HashSet<>();
    Draft draft = new Draft(false);
    for (int i = header + 1; i < lines.size() && !lines.get(i).startsWith("["); i++) {
      String line = lines.get(i);
      if (line.isEmpty() || line.startsWith("#")) {
        continue;
      }
      int equals = line.indexOf('=');
      String name = equals < 0 ? "" : line.substring(0, equals).strip();
      if (!Parameters.isKnown(name) || name.startsWith("service")) {
        throw malformed(
            "line "
                + (i + 1)
                + " of its service file is not name=value with a name that a service can have");
      }
      if (seen.add(name)) {
        draft.set(name, line.substring(equals + 1));
      }
    }
    return draft;
  }
}
