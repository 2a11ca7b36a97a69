package io.rockpool.jdbc;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.Oid;
import org.postgresql.core.TypeInfo;
import org.postgresql.jdbc.PgResultSet;

/** A borrower's result set. Reading rows that are already in memory costs no atomic operation. */
final class LeasedResultSet extends ForwardingResultSet {
  private final Statement statement;
  private final PgResultSet raw;

  /** True if {@link #next} may fetch from the server. */
  private final boolean fetches;

  /** Runs in a call in flight. */
  LeasedResultSet(LeasedConnection connection, Statement statement, ResultSet raw)
      throws SQLException {
    super(connection, raw);
    this.statement = statement;
    this.raw = (PgResultSet) raw;
    boolean open = !raw.isClosed();
    fetches = open && raw.getFetchSize() > 0;
    if (open && this.raw.getPGStatement().getMaxFieldSize() > 0) {
      lookUpTypes();
    }
  }

  /** To trim a value, the plain getters look its type up. Once it is cached, they stay local. */
  private void lookUpTypes() throws SQLException {
    TypeInfo types = connection().raw().getTypeInfo();
    for (int column = raw.getMetaData().getColumnCount(); column > 0; column--) {
      types.getSQLType(types.getPGType(raw.getColumnOID(column)));
    }
  }

  @SuppressWarnings("ReferenceEquality")
  boolean wraps(ResultSet other) {
    return raw == other;
  }

  @Override
  public Statement getStatement() throws SQLException {
    check();
    raw.getStatement(); // refuses if this is closed
    return statement;
  }

  @Override
  public boolean next() throws SQLException {
    if (fetches) {
      return super.next();
    }
    check();
    return raw.next();
  }

  @Override
  public @Nullable Object getObject(int column) throws SQLException {
    return isPlain(column) ? raw.getObject(column) : super.getObject(column);
  }

  @Override
  public @Nullable Object getObject(String label) throws SQLException {
    return getObject(findColumn(label));
  }

  @Override
  public <T> @Nullable T getObject(int column, Class<T> type) throws SQLException {
    // As a large object, even an integer leads to the server.
    return isPlain(column) && type != null && !type.isInterface()
        ? raw.getObject(column, type)
        : super.getObject(column, type);
  }

  @Override
  public <T> @Nullable T getObject(String label, Class<T> type) throws SQLException {
    return getObject(findColumn(label), type);
  }

  /** True if the driver reads the column with no catalog query, into a value with no ties. */
  private boolean isPlain(int column) throws SQLException {
    check();
    if (column < 1 || column > raw.getMetaData().getColumnCount()) {
      return false;
    }
    return switch (raw.getColumnOID(column)) {
      case Oid.BOOL, Oid.INT2, Oid.INT4, Oid.INT8, Oid.FLOAT4, Oid.FLOAT8, Oid.NUMERIC -> true;
      case Oid.TEXT, Oid.VARCHAR, Oid.BPCHAR, Oid.BYTEA, Oid.UUID, Oid.JSON, Oid.JSONB -> true;
      case Oid.DATE, Oid.TIME, Oid.TIMETZ, Oid.TIMESTAMP, Oid.TIMESTAMPTZ -> true;
      default -> false;
    };
  }
}
