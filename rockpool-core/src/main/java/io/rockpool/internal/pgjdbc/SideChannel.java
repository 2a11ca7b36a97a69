package io.rockpool.internal.pgjdbc;

import java.io.IOException;
import java.lang.reflect.Field;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.PGStream;
import org.postgresql.core.QueryExecutorBase;

/** Installs and reaches a connection's {@link Pipeline}. Its methods take the driver's lock. */
public final class SideChannel {
  private static final Field STREAM = DriverCheck.field(QueryExecutorBase.class, "pgStream");

  private final DriverConnection driver;
  private volatile @Nullable Pipeline pipeline;

  SideChannel(DriverConnection driver) {
    this.driver = driver;
  }

  /** False under GSS encryption, which the driver applies above the place where we would stand. */
  public boolean isAvailable() {
    return pipeline != null || !stream().isGssEncrypted();
  }

  /** From now on the escort is asked before all that the driver sends. The caller must hold it. */
  public void install(Escort escort) throws SQLException {
    if (pipeline == null) {
      driver.executorLock.lock();
      try {
        pipelineFor(escort);
      } catch (IOException e) {
        throw broken(e);
      } finally {
        driver.executorLock.unlock();
      }
    }
  }

  /**
   * As {@link Pipeline#sendAhead}, for any thread. It never waits, and sends nothing while an
   * earlier answer is unread.
   *
   * @return false if another thread is inside the driver
   */
  public synchronized boolean trySendAhead(
      Escort escort, Consumer<OwnStatements> statements, boolean awaited) {
    if (!driver.executorLock.tryLock()) {
      return false;
    }
    try {
      pipelineFor(escort).sendAhead(statements, awaited);
    } catch (IOException e) {
      driver.abort(); // The next borrower's check finds it closed.
    } finally {
      driver.executorLock.unlock();
    }
    return true;
  }

  /** Tries the driver's lock at a moment when nobody holds it only to send ahead. */
  synchronized boolean tryLockDriver() {
    return driver.executorLock.tryLock();
  }

  /** Whether the answer to something of ours is still unread. Any thread may ask. */
  public boolean isAwaiting() {
    Pipeline own = pipeline;
    return own != null && own.answers.isAwaiting();
  }

  boolean hasBegun() {
    Pipeline own = pipeline;
    return own != null && own.hasBegun();
  }

  /** Reads the answers to what was sent ahead. False if the server has sent more than those. */
  public boolean await() throws SQLException {
    Pipeline own = pipeline;
    if (own == null) {
      return true;
    }
    driver.executorLock.lock();
    try {
      own.answers.await();
      return !own.answers.hasMore();
    } catch (IOException e) {
      throw broken(e);
    } finally {
      driver.executorLock.unlock();
    }
  }

  private SQLException broken(IOException cause) {
    driver.abort();
    return new SQLNonTransientConnectionException("The connection is broken.", "08006", cause);
  }

  private Pipeline pipelineFor(Escort escort) throws IOException {
    Pipeline made = pipeline;
    if (made == null) {
      PGStream stream = stream();
      int timeout = stream.getNetworkTimeout();
      boolean noDelay = stream.getSocket().getTcpNoDelay();
      made = new Pipeline(stream.getSocket(), escort);
      stream.changeSocket(made);
      // Changing the socket has undone these two.
      stream.setNetworkTimeout(timeout);
      made.setTcpNoDelay(noDelay);
      pipeline = made;
    }
    return made;
  }

  int localPort() {
    return stream().getSocket().getLocalPort();
  }

  private PGStream stream() {
    return (PGStream) DriverCheck.read(STREAM, driver.executor);
  }
}
