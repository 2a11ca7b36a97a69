package io.rockpool.demo;

import io.rockpool.PoolRegistry;
import io.rockpool.testkit.SessionSampler;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;

/**
 * The tenants that the demo serves.
 *
 * @param all busiest first
 * @param query the one query that is run for a tenant; it gives a text called {@code answer}
 * @param registry a builder with whatever these tenants need, but no bounds yet
 * @param samplers each server's own count of the demo's sessions
 * @param peakOfOneTenant reads a sampler's most sessions of any tenant that it can tell apart
 * @param release frees what the samplers used
 */
record Tenants(
    List<Entry> all,
    String query,
    PoolRegistry.Builder registry,
    List<SessionSampler> samplers,
    ToIntFunction<SessionSampler> peakOfOneTenant,
    Runnable release)
    implements AutoCloseable {

  /** A tenant's name in URLs, how it is kept, its connection string, and its query's answer. */
  record Entry(String name, String kind, String url, String answer) {
    @Override
    public String toString() {
      return name;
    }
  }

  /** Counts the chosen tenants, as in "5 in a database, 20 in a schema". */
  String byKind(Predicate<Entry> chosen) {
    Map<String, Integer> counts = new LinkedHashMap<>();
    all.forEach(entry -> counts.merge(entry.kind, chosen.test(entry) ? 1 : 0, Integer::sum));
    return counts.entrySet().stream()
        .map(count -> "%,d %s".formatted(count.getValue(), count.getKey()))
        .collect(Collectors.joining(", "));
  }

  @Override
  public void close() {
    samplers.forEach(SessionSampler::close);
    release.run();
  }
}
