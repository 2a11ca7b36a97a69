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
import org.apache.commons.lang3.StringUtils;

/**
 * PostgreSQL's programs: Zonky's build for this platform, or an installed one. Zonky's own launcher
 * can neither restart a server nor run an installed one, so the kit calls the programs itself.
 */
final class Programs {
  private static final int NOBODY = 65534;

  private final Path bin;
  private final Identity identity;

  /** Who runs the programs. PostgreSQL refuses to run as root. */
  private enum Identity {
    OURSELVES(""),
    /** In a user namespace of its own, root seems to be nobody and keeps its files. */
    ROOT_IN_NAMESPACE("unshare -U"),
    /** Most containers forbid user namespaces, so there root really becomes nobody. */
    ROOT_AS_NOBODY("setpriv --clear-groups --reuid=" + NOBODY + " --regid=" + NOBODY);

    final String launcher;

    Identity(String launcher) {
      this.launcher = launcher;
    }
  }

  private Programs(Path bin, Identity identity) {
    this.bin = bin;
    this.identity = identity;
  }

  /** Unpacks beside {@code scratch}, a private temporary directory, unless an earlier run has. */
  static Programs locate(Path scratch) throws IOException {
    Identity identity = Identity.OURSELVES;
    if (Files.getOwner(scratch).getName().equals("root")) {
      identity =
          LinuxUtils.isUnshareAvailable() ? Identity.ROOT_IN_NAMESPACE : Identity.ROOT_AS_NOBODY;
      scratch.toFile().setExecutable(true, false);
    }
    String installed = System.getProperty("rockpool.test.postgres", "");
    Path bin = installed.isBlank() ? embedded(scratch).resolve("bin") : Path.of(installed);
    return new Programs(bin.toAbsolutePath(), identity);
  }

  /** Lets the programs write to a private directory of ours. */
  void grant(Path directory) throws IOException {
    if (identity == Identity.ROOT_AS_NOBODY) {
      exec(List.of("chown", "-R", String.valueOf(NOBODY), directory.toString()));
    }
  }

  void run(String program, String... arguments) throws IOException {
    List<String> command = new ArrayList<>(List.of(StringUtils.split(identity.launcher)));
    command.add(bin.resolve(program).toString());
    command.addAll(List.of(arguments));
    exec(command);
  }

  /** Runs a command to its end, interrupted or not: a server half started would be left behind. */
  static String exec(List<String> command) throws IOException {
    ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
    builder.directory(PathUtils.getTempDirectory().toFile());
    builder.environment().keySet().removeIf(name -> name.startsWith("PG"));
    Process process = builder.start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    if (process.onExit().join().exitValue() != 0) {
      throw new IOException(String.join(" ", command) + " failed:\n" + output);
    }
    return output;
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
    home.toFile().setExecutable(true, false);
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
          file.toFile().setExecutable(true, false);
        }
      }
    }
  }
}
