package io.rockpool.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;

/**
 * A JVM that keeps a registry under load, and the test's end of it. It reads lines: URLs to use
 * from now on, or an empty one to ask for its counts. It exits at its first error, or with us.
 */
final class Member implements AutoCloseable {
  static final int BUDGET = 10;
  private static final int THREADS = 12;

  private final Process process;
  private final Path errors;
  private final PrintStream commands;
  private final BufferedReader replies;

  record Counts(long served, long refusedLogins) {}

  /** One request to {@code warmUp} loads its classes, so that no deadline is spent on that. */
  Member(Path errors, String warmUp) throws IOException {
    this.errors = errors;
    process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Xlog:disable",
                "-cp",
                System.getProperty("java.class.path"),
                Member.class.getName())
            .redirectError(errors.toFile())
            .start();
    commands = new PrintStream(process.getOutputStream(), true, UTF_8);
    replies = process.inputReader(UTF_8);
    commands.println(warmUp);
  }

  void load(List<String> urls) {
    commands.println(String.join(" ", urls));
  }

  Counts counts() throws IOException {
    commands.println();
    String reply = replies.readLine();
    if (reply == null) {
      throw new IOException("A request failed:\n" + Files.readString(errors));
    }
    String[] figures = reply.split(" ", 2);
    return new Counts(Long.parseLong(figures[0]), Long.parseLong(figures[1]));
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }

  public static void main(String[] arguments) throws Exception {
    PoolRegistry pools = PoolRegistry.builder().maxConnections(BUDGET).build();
    AtomicReference<String[]> urls = new AtomicReference<>();
    AtomicLong served = new AtomicLong();
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    try (PoolRegistry other = PoolRegistry.builder().acquireTimeout(Duration.ofMinutes(1)).build();
        Database db = other.connect(in.readLine())) {
      db.query("select 1");
    }
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      if (line.isEmpty()) {
        System.out.println(served + " " + pools.stats().totals().failedLogins());
      } else if (urls.getAndSet(line.split(" ", -1)) == null) {
        for (int i = 0; i < THREADS; i++) {
          new Thread(() -> work(pools, urls, served)).start();
        }
      }
    }
    System.exit(0);
  }

  @SuppressWarnings("SystemExitOutsideMain")
  private static void work(PoolRegistry pools, AtomicReference<String[]> urls, AtomicLong served) {
    while (true) {
      String[] all = urls.get();
      try (Database db = pools.connect(all[ThreadLocalRandom.current().nextInt(all.length)])) {
        db.query("select pg_sleep(0.005)");
        served.incrementAndGet();
      } catch (Throwable e) {
        e.printStackTrace();
        System.exit(1);
      }
    }
  }
}
