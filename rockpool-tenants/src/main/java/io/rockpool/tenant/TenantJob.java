package io.rockpool.tenant;

import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs the same work as each of many tenants. Immutable, so one can be kept and run again.
 *
 * <pre>{@code
 * TenantJob.Report report = tenants.job().parallelism(4).run(tenant -> invoices.sendDue());
 * }</pre>
 */
public final class TenantJob {
  /** One tenant's share, which runs as that tenant. */
  @FunctionalInterface
  public interface Work {
    void run(String tenant) throws Exception;
  }

  /**
   * One more tenant has been tried.
   *
   * @param failure null if its work returned
   * @param done how many have been tried, this one included
   */
  public record Progress(String tenant, @Nullable Exception failure, int done, int total) {}

  /** How a run went. Each tenant is in one of the two, in the order in which it was listed. */
  public record Report(List<String> succeeded, Map<String, Exception> failures) {
    /** Copies both. */
    public Report {
      succeeded = List.copyOf(succeeded);
      failures = Collections.unmodifiableMap(new LinkedHashMap<>(failures));
    }
  }

  private final Tenants tenants;
  private final Supplier<Collection<String>> ids;
  private final int parallelism;
  private final Consumer<Progress> listener;

  TenantJob(Tenants tenants, Supplier<Collection<String>> ids) {
    this(tenants, ids, 1, progress -> {});
  }

  private TenantJob(
      Tenants tenants,
      Supplier<Collection<String>> ids,
      int parallelism,
      Consumer<Progress> listener) {
    this.tenants = tenants;
    this.ids = ids;
    this.parallelism = parallelism;
    this.listener = listener;
  }

  /**
   * A job that works on up to that many tenants at once. With one, the default, it uses the calling
   * thread. With more, it starts threads that end with the run.
   */
  public TenantJob parallelism(int parallelism) {
    if (parallelism < 1) {
      throw new IllegalArgumentException("parallelism must be at least 1: " + parallelism);
    }
    return new TenantJob(tenants, ids, parallelism, listener);
  }

  /** How many tenants it works on at once. */
  public int parallelism() {
    return parallelism;
  }

  /** A job that tells {@code listener} after each tenant, one call at a time. */
  public TenantJob onProgress(Consumer<Progress> listener) {
    return new TenantJob(tenants, ids, parallelism, Objects.requireNonNull(listener, "listener"));
  }

  /**
   * Runs {@code work} once for each tenant, and returns when none is running any more. An exception
   * is logged and reported, and does not stop the rest.
   *
   * <p>An interrupt reaches the running work, and the tenants that were not begun are reported with
   * an {@link InterruptedException}. An {@link Error}, or an exception of the progress listener,
   * also ends the run, and is thrown.
   *
   * @throws TenantException if the directory cannot list the tenants
   */
  public Report run(Work work) {
    Objects.requireNonNull(work, "work");
    List<String> all = List.copyOf(new LinkedHashSet<>(ids.get()));
    return new JobRun(all, id -> tenants.run(id, () -> work.run(id)), listener).on(parallelism);
  }
}
