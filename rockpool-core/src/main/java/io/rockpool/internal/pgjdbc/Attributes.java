package io.rockpool.internal.pgjdbc;

import java.sql.SQLException;
import java.util.HashMap;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.QueryExecutor;
import org.postgresql.jdbc.AutoSave;
import org.postgresql.jdbc.PgConnection;
import org.postgresql.jdbc.PreferQueryMode;

/** The attributes that the driver holds for a connection, as they were at login. */
public final class Attributes {

  private final PgConnection raw;
  private final boolean readOnly;
  private final int holdability;
  private final int networkTimeout;

  private @Nullable Extensions extensions;

  private record Extensions(
      int prepareThreshold,
      int fetchSize,
      int queryTimeout,
      boolean adaptiveFetch,
      boolean forceBinary,
      boolean columnSanitiserDisabled,
      AutoSave autosave,
      PreferQueryMode queryMode,
      Set<Integer> binaryReceived,
      Set<Integer> binarySent) {
    Extensions(PgConnection raw) {
      this(
          raw.getPrepareThreshold(),
          raw.getDefaultFetchSize(),
          raw.getQueryTimeout(),
          raw.getAdaptiveFetch(),
          raw.getForceBinary(),
          raw.isColumnSanitiserDisabled(),
          raw.getAutosave(),
          raw.getPreferQueryMode(),
          Set.copyOf(raw.getQueryExecutor().getBinaryReceiveOids()),
          Set.copyOf(raw.getQueryExecutor().getBinarySendOids()));
    }

    void restore(PgConnection raw) throws SQLException {
      raw.setPrepareThreshold(prepareThreshold);
      raw.setDefaultFetchSize(fetchSize);
      raw.setQueryTimeout(queryTimeout);
      raw.setAdaptiveFetch(adaptiveFetch);
      raw.setForceBinary(forceBinary);
      raw.setDisableColumnSanitiser(columnSanitiserDisabled);
      raw.setAutosave(autosave);
      raw.getClientInfo().clear(); // The driver puts the application name back on each read.
      QueryExecutor executor = raw.getQueryExecutor();
      executor.setPreferQueryMode(queryMode);
      executor.setFlushCacheOnDeallocate(true);
      executor.setBinaryReceiveOids(binaryReceived);
      executor.setBinarySendOids(binarySent);
    }
  }

  public Attributes(DriverConnection driver) throws SQLException {
    raw = driver.raw;
    readOnly = raw.isReadOnly();
    holdability = raw.getHoldability();
    networkTimeout = raw.getNetworkTimeout();
  }

  /** Whether {@link #restoreTransactionMode} has nothing to do. */
  public boolean isTransactionModeIntact() throws SQLException {
    return raw.getAutoCommit() && raw.isReadOnly() == readOnly;
  }

  /** Notes pgjdbc's own attributes, which only an unwrapped connection can change. */
  public void saveExtensions() {
    if (extensions == null) {
      extensions = new Extensions(raw);
    }
  }

  /** Restores what {@link #saveExtensions} has noted. No I/O. */
  public void restoreExtensions() throws SQLException {
    if (extensions != null) {
      extensions.restore(raw);
      extensions = null;
    }
  }

  /** Restores the JDBC attributes that never need I/O. */
  public void restoreLocal() throws SQLException {
    raw.setHoldability(holdability);
    if (raw.getNetworkTimeout() != networkTimeout) {
      raw.setNetworkTimeout(null, networkTimeout);
    }
    raw.setTypeMap(new HashMap<>()); // The borrower may still hold the old one.
  }

  /** Would commit an open transaction. Does I/O only under {@code readOnlyMode=always}. */
  public void restoreTransactionMode() throws SQLException {
    raw.setAutoCommit(true);
    raw.setReadOnly(readOnly);
  }
}
