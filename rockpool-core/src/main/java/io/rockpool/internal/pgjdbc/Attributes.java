package io.rockpool.internal.pgjdbc;

import java.sql.SQLException;
import java.util.HashMap;
import java.util.Set;
import org.postgresql.core.QueryExecutor;
import org.postgresql.jdbc.AutoSave;
import org.postgresql.jdbc.PgConnection;
import org.postgresql.jdbc.PreferQueryMode;

/** The attributes that the driver holds for a connection, as they were at login. */
public final class Attributes {

  private final DriverConnection driver;
  private final PgConnection raw;
  private final boolean readOnly;
  private final int holdability;
  private final int networkTimeout;

  // Only unwrap reaches these.
  private final int prepareThreshold;
  private final int fetchSize;
  private final int queryTimeout;
  private final boolean adaptiveFetch;
  private final boolean forceBinary;
  private final boolean columnSanitiserDisabled;

  private final Set<Integer> binaryReceived;
  private final Set<Integer> binarySent;
  private final AutoSave autosave;
  private final PreferQueryMode queryMode;

  public Attributes(DriverConnection driver) throws SQLException {

    this.driver = driver;
    raw = driver.raw;
    readOnly = raw.isReadOnly();
    holdability = raw.getHoldability();
    networkTimeout = raw.getNetworkTimeout();

    binaryReceived = Set.copyOf(driver.executor.getBinaryReceiveOids());
    binarySent = Set.copyOf(driver.executor.getBinarySendOids());
    prepareThreshold = raw.getPrepareThreshold();
    fetchSize = raw.getDefaultFetchSize();
    queryTimeout = raw.getQueryTimeout();
    adaptiveFetch = raw.getAdaptiveFetch();
    forceBinary = raw.getForceBinary();
    columnSanitiserDisabled = raw.isColumnSanitiserDisabled();
    autosave = raw.getAutosave();
    queryMode = raw.getPreferQueryMode();
  }

  /** Whether {@link #restoreTransactionMode} has nothing to do. */
  public boolean isTransactionModeIntact() throws SQLException {
    return raw.getAutoCommit() && raw.isReadOnly() == readOnly;
  }

  /** Restores pgjdbc's own attributes. No I/O. */
  public void restoreExtensions() throws SQLException {
    raw.setPrepareThreshold(driver.prepares() ? prepareThreshold : 0);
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
