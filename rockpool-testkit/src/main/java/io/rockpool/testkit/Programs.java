package io.rockpool.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.zonky.test.db.postgres.embedded.DefaultPostgresBinaryResolver;
import io.zonky.test.db.postgres.util.LinuxUtils;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.compressors.xz.XZCompressorInputStream;
import org.apache.commons.io.file.PathUtils;

/**
 * PostgreSQL's programs: Zonky's build for this platform, or an installed one. Zonky's own launcher
 * can neither restart a server nor run an installed one, so the kit calls the programs itself.
 */
final class Programs {
  private final Path bin;

  private Programs(Path bin) {
    this.bin = bin;
  }

  /** Unpacks into {@code scratch}, a private temporary directory, unless an earlier run has. */
  static Programs locate(Path scratch) throws IOException {
    String installed = System.getProperty("rockpool.test.postgres", "");
    return new Programs(
        installed.isBlank() ? embedded(scratch).resolve("bin") : Path.of(installed));
  }

  void run(String program, String... arguments) throws IOException {
    List<String> command = new ArrayList<>();
    // PostgreSQL refuses to run as root. In a user namespace of its own, root is nobody.
    if (LinuxUtils.isUnshareAvailable()) {
      command.addAll(List.of("unshare", "-U"));
    }
    command.add(bin.resolve(program).toString());
    command.addAll(List.of(arguments));
    exec(command);
  }

  /** Runs a command to its end, interrupted or not: a server half started would be left behind. */
  static void exec(List<String> command) throws IOException {
    ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
    builder.environment().keySet().removeIf(name -> name.startsWith("PG"));
    Process process = builder.start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    if (process.onExit().join().exitValue() != 0) {
      throw new IOException(String.join(" ", command) + " failed:\n" + output);
    }
  }

  private static Path embedded(Path scratch) throws IOException {
    String system = System.getProperty("os.name").replace("Mac OS X", "Darwin").split(" ", 2)[0];
    String machine = System.getProperty("os.arch").replace("amd64", "x86_64");
    byte[] archive;
    try (InputStream in = DefaultPostgresBinaryResolver.INSTANCE.getPgBinary(system, machine)) {
      archive = in.readAllBytes();
    }
    Path home =
        scratch.resolveSibling(
            "rockpool-postgres-%s-%s"
                .formatted(System.getProperty("user.name"), UUID.nameUUIDFromBytes(archive)));
    if (!Files.exists(home)) {
      Path unpacked = Files.createTempDirectory(scratch, "unpacked");
      unpack(archive, unpacked);
      try {
        Files.move(unpacked, home);
      } catch (IOException lostTheRace) {
        PathUtils.deleteDirectory(unpacked);
      }
    }
    if (!Files.getOwner(home).equals(Files.getOwner(scratch))) {
      throw new IOException(home + " belongs to another user; its programs will not be run");
    }
    return home;
  }

  private static void unpack(byte[] archive, Path directory) throws IOException {
    try (var tar =
        new TarArchiveInputStream(new XZCompressorInputStream(new ByteArrayInputStream(archive)))) {
      for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
        Path file = entry.resolveIn(directory);
        Files.createDirectories(entry.isDirectory() ? file : file.getParent());
        if (entry.isSymbolicLink()) {
          Files.createSymbolicLink(file, Path.of(entry.getLinkName()));
        } else if (entry.isFile()) {
          Files.copy(tar, file);
          file.toFile().setExecutable(true);
        }
      }
    }
  }
}
