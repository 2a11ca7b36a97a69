package io.rockpool.faults;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The sockets and the pool's and driver's threads that exist now, to find later additions. */
final class Footprint {
  private final Set<Thread> threadsBefore = threads();
  private final Set<String> socketsBefore = sockets();

  List<String> newThreads() {
    return threads().stream()
        .filter(thread -> !threadsBefore.contains(thread))
        .map(Thread::getName)
        .toList();
  }

  /** A relay's own sockets count too. Always empty on a system without {@code /proc}. */
  Set<String> newSockets() {
    Set<String> now = sockets();
    now.removeAll(socketsBefore);
    return now;
  }

  /** Leaves out the driver's one cleaner, which outlasts its connections. */
  private static Set<Thread> threads() {
    Set<Thread> all = new HashSet<>(Thread.getAllStackTraces().keySet());
    all.removeIf(thread -> !thread.getName().matches("(rockpool|PostgreSQL)(?!.*Cleaner).*"));
    return all;
  }

  private static Set<String> sockets() {
    Set<String> sockets = new HashSet<>();
    File[] descriptors = new File("/proc/self/fd").listFiles();
    for (File descriptor : descriptors == null ? new File[0] : descriptors) {
      try {
        sockets.add(Files.readSymbolicLink(descriptor.toPath()).toString());
      } catch (IOException closedMeanwhile) {
        // Then it is no leak.
      }
    }
    sockets.removeIf(target -> !target.startsWith("socket:"));
    return sockets;
  }
}
