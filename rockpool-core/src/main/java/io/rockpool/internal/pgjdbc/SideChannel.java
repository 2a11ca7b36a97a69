package io.rockpool.internal.pgjdbc;

import java.io.IOException;
import java.lang.reflect.Field;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.PGStream;
import org.postgresql.core.QueryExecutorBase;

/**
 * Sends our own statements through the {@link Pipeline}, which it installs on first use. Its
 * methods take the driver's lock, because the housekeeper may call {@link #sendPrefix} at any time.
 */
public final class SideChannel {
  private static final Field STREAM = DriverCheck.field(QueryExecutorBase.class, "pgStream");

  private interface Work {
    void run(Pipeline pipeline) throws IOException;
  }

  private final DriverConnection driver;
  private volatile @Nullable Pipeline pipeline;

  SideChannel(DriverConnection driver) {
    this.driver = driver;
  }

  /** False under GSS encryption, which the driver applies above the place where we would stand. */
  public boolean isAvailable() {
    return pipeline != null || !stream().isGssEncrypted();
  }

  /**
   * Sends the statements now, and leaves their answer to be read before the driver's next one.
   *
   * @param marked whether the server is to refuse the driver's next statement if these fail. If
   *     not, the answer must be awaited before anything else is sent
   */
  public void sendAhead(List<OwnStatement> statements, boolean marked) throws SQLException {
    locked(
        own -> {
          // Borrowers that prepare statements and run none must not let answers pile up.
          own.answers.await();
          own.sendAhead(statements, marked);
        });
  }

  /**
   * Has the statements travel with the driver's next message, which the server skips if they fail.
   * Not for use behind a pooler.
   */
  public void setPrefix(Prefix prefix) throws SQLException {
    Pipeline installed = pipeline;
    if (installed == null) {
      locked(own -> own.prefix.set(prefix));
    } else {
      installed.prefix.set(prefix);
    }
  }

  /** Takes the prefix back. False if there is none, or it has been sent. */
  public boolean withdrawPrefix() {
    Pipeline own = pipeline;
    return own != null && own.prefix.get() != null && own.prefix.getAndSet(null) != null;
  }

  /** Sends the prefix ahead, if there is one and that needs no wait. Any thread may call this. */
  public void sendPrefix() {
    Pipeline own = pipeline;
    if (own != null
        && own.prefix.get() != null
        && !own.answers.isAwaiting()
        && driver.executorLock.tryLock()) {
      try {
        Prefix prefix = own.prefix.getAndSet(null);
        if (prefix != null) {
          own.sendAhead(prefix.statements(), true);
        }
      } catch (IOException e) {
        driver.abort(); // The next borrower's check finds it closed.
      } finally {
        driver.executorLock.unlock();
      }
    }
  }

  /** Finishes all that is ours, so that the driver's own objects know the session's true state. */
  public void finish() throws SQLException {
    Pipeline own = pipeline;
    if (own != null && (own.hasUnsent() || own.answers.isAwaiting())) {
      driver.run("");
    }
  }

  /** To be called when the server drops its prepared statements other than through a statement. */
  public void forgetPrepared() throws SQLException {
    if (pipeline != null) {
      locked(Pipeline::forgetPrepared);
    }
  }

  boolean isAwaiting() {
    Pipeline own = pipeline;
    return own != null && own.answers.isAwaiting();
  }

  boolean await() throws SQLException {
    return pipeline == null || !locked(own -> own.answers.await()).answers.hasMore();
  }

  private Pipeline locked(Work work) throws SQLException {
    driver.executorLock.lock();
    try {
      Pipeline own = pipeline;
      own = own != null ? own : install();
      work.run(own);
      return own;
    } catch (IOException e) {
      driver.abort();
      throw new SQLNonTransientConnectionException("The connection is broken.", "08006", e);
    } finally {
      driver.executorLock.unlock();
    }
  }

  private Pipeline install() throws IOException {
    PGStream stream = stream();
    int timeout = stream.getNetworkTimeout();
    boolean noDelay = stream.getSocket().getTcpNoDelay();
    Pipeline made = new Pipeline(stream.getSocket());
    stream.changeSocket(made);
    // Changing the socket has undone these two.
    stream.setNetworkTimeout(timeout);
    made.setTcpNoDelay(noDelay);
    pipeline = made;
    return made;
  }

  private PGStream stream() {
    return (PGStream) DriverCheck.read(STREAM, driver.executor);
  }
}
