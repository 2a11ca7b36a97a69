package io.rockpool.testkit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.apache.commons.io.file.PathUtils;
import org.jspecify.annotations.Nullable;

/** One data directory and its postmaster. None outlives the JVM. */
final class Cluster {
  static final String SUPERUSER = "postgres";
  static final String SUPERUSER_PASSWORD = UUID.randomUUID().toString();

  // Guards the two fields below and is held while a program runs, so that the exit hook waits for a
  // server that is starting, and none starts after it.
  private static final Object LOCK = new Object();
  private static @Nullable Workspace workspace;
  private static boolean exiting;

  private final Workspace owner;
  private final Path data;

  /** What a JVM's clusters share. Copying a template is several times quicker than initdb. */
  private record Workspace(Path root, Programs programs, Path template, Set<Cluster> clusters) {}

  private Cluster(Workspace owner, Path data) {
    this.owner = owner;
    this.data = data;
  }

  static Cluster create() throws IOException {
    synchronized (LOCK) {
      refuseIfExiting();
      if (workspace == null) {
        workspace = prepare();
      }
      Cluster cluster = new Cluster(workspace, Files.createTempDirectory(workspace.root, "data"));
      PathUtils.copyDirectory(workspace.template, cluster.data);
      workspace.clusters.add(cluster);
      return cluster;
    }
  }

  private static Workspace prepare() throws IOException {
    // The hook comes first: once the JVM is exiting it is refused, and nothing has been made.
    List<Path> roots = new ArrayList<>();
    Set<Cluster> clusters = new HashSet<>();
    Runtime.getRuntime()
        .addShutdownHook(new Thread(() -> Unchecked.run(() -> exit(roots, clusters)), "kit-exit"));
    Path root = Files.createTempDirectory("rockpool-servers");
    roots.add(root);
    Programs programs = Programs.locate(root);
    Path seed = Files.createTempDirectory(root, "seed");
    Path template = seed.resolve("template");
    Path password = Files.writeString(seed.resolve("password"), SUPERUSER_PASSWORD);
    programs.grant(seed);
    programs.run(
        "initdb",
        "--pgdata=" + template,
        "--username=" + SUPERUSER,
        "--pwfile=" + password,
        "--auth=scram-sha-256",
        "--encoding=UTF8",
        "--locale=C",
        "--wal-segsize=1",
        "--no-sync");
    return new Workspace(root, programs, template, clusters);
  }

  private static void exit(List<Path> roots, Set<Cluster> clusters) throws IOException {
    synchronized (LOCK) {
      exiting = true;
      for (Cluster cluster : List.copyOf(clusters)) {
        cluster.destroy();
      }
      for (Path root : roots) {
        PathUtils.deleteDirectory(root);
      }
    }
  }

  private static void refuseIfExiting() throws IOException {
    if (exiting) {
      throw new IOException("The JVM is exiting");
    }
  }

  Path file(String name) {
    return data.resolve(name);
  }

  void configure(Map<String, String> settings, List<String> hostRules) throws IOException {
    Files.write(
        file("postgresql.conf"),
        settings.entrySet().stream()
            .map(each -> "%s = '%s'".formatted(each.getKey(), each.getValue().replace("'", "''")))
            .toList());
    Files.write(file("pg_hba.conf"), hostRules);
  }

  void start() throws IOException {
    synchronized (LOCK) {
      refuseIfExiting();
      if (running()) {
        return;
      }
      owner.programs.grant(data);
      try {
        control("start", "--log=" + file("server.log"));
      } catch (IOException e) {
        throw new IOException(e.getMessage() + log(), e);
      }
    }
  }

  void stop(PostgresServer.Stop mode) throws IOException {
    synchronized (LOCK) {
      if (running()) {
        control("stop", "--mode=" + mode.name().toLowerCase(Locale.ROOT));
      }
    }
  }

  void destroy() throws IOException {
    synchronized (LOCK) {
      if (owner.clusters.remove(this)) {
        stop(PostgresServer.Stop.IMMEDIATE);
        PathUtils.deleteDirectory(data);
      }
    }
  }

  String log() throws IOException {
    return Files.readString(file("server.log"));
  }

  private boolean running() {
    return Files.exists(file("postmaster.pid"));
  }

  private void control(String action, String option) throws IOException {
    owner.programs.run("pg_ctl", action, "--pgdata=" + data, "--wait", option);
  }
}
