package io.rockpool.demo;

import io.rockpool.PoolRegistry;
import io.rockpool.testkit.SessionSampler;
import java.util.List;

/**
 * The tenants that the demo serves.
 *
 * @param all busiest first
 * @param registry a builder with whatever these tenants need, but no bounds yet
 * @param samplers each server's own count of the demo's sessions
 * @param release frees what the samplers used
 */
record Tenants(
    List<Entry> all, PoolRegistry.Builder registry, List<SessionSampler> samplers, Runnable release)
    implements AutoCloseable {

  /** A tenant's name in URLs, its connection string, and who its server should say we are. */
  record Entry(String name, String url, String identity) {
    static Entry at(int index, String url, String identity) {
      return new Entry(String.valueOf(index + 1), url, identity);
    }

    @Override
    public String toString() {
      return name;
    }
  }

  @Override
  public void close() {
    samplers.forEach(SessionSampler::close);
    release.run();
  }
}
