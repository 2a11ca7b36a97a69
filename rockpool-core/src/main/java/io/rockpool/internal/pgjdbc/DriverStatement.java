package io.rockpool.internal.pgjdbc;

import java.lang.reflect.Field;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.function.IntPredicate;
import org.postgresql.core.CachedQuery;
import org.postgresql.core.Oid;
import org.postgresql.core.ParameterList;
import org.postgresql.core.Query;
import org.postgresql.core.v3.BatchedQuery;
import org.postgresql.jdbc.PgStatement;

/** What the driver knows about a prepared statement beyond JDBC. */
public final class DriverStatement {
  private static final Class<?> PREPARED = preparedStatementClass();
  private static final Field QUERY = DriverCheck.field(PREPARED, "preparedQuery");
  private static final Field PARAMETERS = DriverCheck.field(PREPARED, "preparedParameters");
  private static final Field BATCH = DriverCheck.field(PgStatement.class, "batchParameters");

  private final PgStatement statement;

  /** Takes a prepared or callable statement of the driver's own. */
  public DriverStatement(Statement statement) {
    this.statement = (PgStatement) statement;
  }

  public int parameterCount() {
    return parameters().getParameterCount();
  }

  /** True if the text has several statements. */
  public boolean isScript() {
    return query().getSubqueries() != null;
  }

  /** True if the text has run often enough for the driver to use a named statement. */
  public boolean isPrepared() {
    return statement.isUseServerPrepare();
  }

  public boolean hasBatch() {
    return !batch().isEmpty();
  }

  /** True if the driver merges the batch into statements that {@link #deallocate} cannot reach. */
  public boolean rewritesBatch() {
    return query() instanceof BatchedQuery;
  }

  /** True if a parameter with no type, here or in the batch, meets the test. They count from 0. */
  public boolean hasUntyped(IntPredicate test) {
    List<ParameterList> batch = batch();
    for (ParameterList row : batch) {
      if (hasUntyped(row, test)) {
        return true;
      }
    }
    // Parameters that were cleared after the last addBatch have no type, but are not sent either.
    ParameterList current = parameters();
    Object[] values = batch.isEmpty() ? null : current.getValues();
    return hasUntyped(current, values == null ? test : test.and(index -> values[index] != null));
  }

  private static boolean hasUntyped(ParameterList parameters, IntPredicate test) {
    int[] types = parameters.getTypeOIDs();
    for (int i = 0; i < types.length; i++) {
      if (types[i] == Oid.UNSPECIFIED && test.test(i)) {
        return true;
      }
    }
    return false;
  }

  /** Drops the named statement on the server, if there is one, so that the text is parsed anew. */
  public void deallocate() {
    query().close();
  }

  /** Makes this object use the unnamed statement from now on, which is parsed for each row. */
  public void stopPreparing() throws SQLException {
    statement.setPrepareThreshold(0);
  }

  /** Asks the server for the types of the parameters. The caller must then set them all again. */
  public int[] describe() throws SQLException {
    deallocate();
    PreparedStatement prepared = (PreparedStatement) statement;
    prepared.getParameterMetaData();
    int[] types = parameters().getTypeOIDs().clone();
    prepared.clearParameters();
    return types;
  }

  private Query query() {
    return ((CachedQuery) DriverCheck.read(QUERY, statement)).query;
  }

  private ParameterList parameters() {
    return (ParameterList) DriverCheck.read(PARAMETERS, statement);
  }

  @SuppressWarnings("unchecked")
  private List<ParameterList> batch() {
    List<ParameterList> rows = (List<ParameterList>) DriverCheck.read(BATCH, statement);
    return rows == null ? List.of() : rows;
  }

  private static Class<?> preparedStatementClass() {
    try {
      return Class.forName(
          "org.postgresql.jdbc.PgPreparedStatement", false, PgStatement.class.getClassLoader());
    } catch (ClassNotFoundException e) {
      throw new LinkageError("pgjdbc has no PgPreparedStatement", e);
    }
  }
}
