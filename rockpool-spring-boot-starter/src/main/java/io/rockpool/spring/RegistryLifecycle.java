package io.rockpool.spring;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.rockpool.Drain;
import io.rockpool.PoolRegistry;
import java.sql.SQLException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ApplicationListener;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextClosedEvent;

/** Closes all connections when the context stops, and refuses new work until it starts again. */
final class RegistryLifecycle implements SmartLifecycle, ApplicationListener<ContextClosedEvent> {
  private static final Logger log = LoggerFactory.getLogger(RegistryLifecycle.class);

  private final PoolRegistry pools;
  private final ConfigurableApplicationContext context;
  private final Duration timeout;

  @GuardedBy("this")
  private @Nullable Drain drain;

  RegistryLifecycle(PoolRegistry pools, ConfigurableApplicationContext context, Duration timeout) {
    this.pools = pools;
    this.context = context;
    this.timeout = timeout;
  }

  @Override
  public synchronized void start() {
    if (drain != null) {
      drain.close();
      drain = null;
    }
  }

  @Override
  public synchronized void stop() {
    // A closing context stops its beans and then destroys them, which may still need a connection.
    if (drain != null || context.isClosed()) {
      return;
    }
    try {
      drain = pools.drainAll(timeout);
    } catch (SQLException e) {
      log.warn("The context has stopped, but not all connections could be closed", e);
    }
  }

  @Override
  public void onApplicationEvent(ContextClosedEvent event) {
    if (context.isClosed()) {
      start();
    }
  }

  @Override
  public synchronized boolean isRunning() {
    return drain == null;
  }

  /** Stops after every bean that could use a connection, and starts before them. */
  @Override
  public int getPhase() {
    return Integer.MIN_VALUE;
  }
}
