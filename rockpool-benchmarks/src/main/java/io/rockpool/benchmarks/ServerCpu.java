package io.rockpool.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Reads the CPU time of PostgreSQL's processes from Linux's {@code /proc}. NaN is for unknown. */
final class ServerCpu {
  private static final double NANOS_PER_TICK = 1e7;

  private ServerCpu() {}

  /** Of the postmaster and all its children, those that have exited included. */
  static double totalNanos(ProcessHandle postmaster) {
    double live =
        postmaster.children().mapToDouble(child -> nanos(child.pid())).filter(n -> n > 0).sum();
    // After the command's name, cutime and cstime are the 14th and 15th fields.
    return nanos(postmaster.pid()) + live + sum(postmaster.pid(), "stat", 13, 14) * NANOS_PER_TICK;
  }

  static double nanos(long pid) {
    return sum(pid, "schedstat", 0);
  }

  private static double sum(long pid, String file, int... fields) {
    try {
      String text = Files.readString(Path.of("/proc", Long.toString(pid), file));
      String[] numbers = text.substring(text.lastIndexOf(')') + 1).strip().split(" ", -1);
      double sum = 0;
      for (int field : fields) {
        sum += Long.parseLong(numbers[field]);
      }
      return sum;
    } catch (IOException exitedOrNotLinux) {
      return Double.NaN;
    }
  }
}
