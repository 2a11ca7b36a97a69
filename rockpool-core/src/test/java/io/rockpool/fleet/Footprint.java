package io.rockpool.fleet;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.UnixOperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Set;
import java.util.function.ToLongFunction;

/**
 * What this JVM holds after a full collection. TransportSocketFactory count among the descriptors.
 */
record Footprint(long heapKib, Set<String> threads, long descriptors) {
  /** Room for classes and caches that fill once. Over ten minutes it is a few bytes a request. */
  private static final long HEAP_SLACK_KIB = 3 * 1024;

  static Footprint take() {
    System.gc();
    long heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    Set<String> threads =
        Thread.getAllStackTraces().keySet().stream()
            // The JDK keeps these for a while after it has run pg_ctl.
            .filter(thread -> !thread.getName().matches("process reaper.*|ForkJoinPool.common.*"))
            .map(thread -> thread.getName() + "#" + thread.getId())
            .collect(toSet());
    var system = (UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
    return new Footprint(heap / 1024, threads, system.getOpenFileDescriptorCount());
  }

  void assertBackTo(Footprint start) {
    assertThat(threads).as("threads").isSubsetOf(start.threads);
    assertThat(descriptors).as("descriptors").isLessThanOrEqualTo(start.descriptors);
    assertThat(heapKib).as("heap, KiB").isLessThan(start.heapKib + HEAP_SLACK_KIB);
  }

  /**
   * Catches what grows under load and is let go at rest: the floor of the last third of the samples
   * must not lie above the ceiling of the first.
   */
  static void assertLevel(List<Footprint> series) {
    int third = series.size() / 3;
    List<Footprint> early = series.subList(0, third);
    List<Footprint> late = series.subList(series.size() - third, series.size());
    assertThat(growth(early, late, Footprint::heapKib))
        .as("growth of the heap, KiB")
        .isLessThan(HEAP_SLACK_KIB);
    assertThat(growth(early, late, each -> each.threads.size()))
        .as("growth in threads")
        .isLessThan(3);
    assertThat(growth(early, late, Footprint::descriptors))
        .as("growth in descriptors")
        .isLessThan(48);
  }

  private static long growth(
      List<Footprint> early, List<Footprint> late, ToLongFunction<Footprint> figure) {
    return late.stream().mapToLong(figure).min().orElseThrow()
        - early.stream().mapToLong(figure).max().orElseThrow();
  }

  @Override
  public String toString() {
    return "heap %d KiB, %d threads, %d descriptors"
        .formatted(heapKib, threads.size(), descriptors);
  }
}
