package io.rockpool.tenant;

import java.util.List;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;

/** Runs each task as the tenant that submitted it. */
final class TenantExecutorService extends AbstractExecutorService {
  private final Tenants tenants;
  private final ExecutorService delegate;

  TenantExecutorService(Tenants tenants, ExecutorService delegate) {
    this.tenants = tenants;
    this.delegate = delegate;
  }

  @Override
  public void execute(Runnable task) {
    delegate.execute(tenants.wrap(task));
  }

  @Override
  public void shutdown() {
    delegate.shutdown();
  }

  @Override
  public List<Runnable> shutdownNow() {
    return delegate.shutdownNow();
  }

  @Override
  public boolean isShutdown() {
    return delegate.isShutdown();
  }

  @Override
  public boolean isTerminated() {
    return delegate.isTerminated();
  }

  @Override
  public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
    return delegate.awaitTermination(timeout, unit);
  }
}
