package io.rockpool.internal.pgjdbc;

import java.lang.reflect.Field;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.postgresql.core.Oid;
import org.postgresql.core.Tuple;
import org.postgresql.core.TypeInfo;
import org.postgresql.jdbc.PgResultSet;
import org.postgresql.jdbc.PreferQueryMode;

/** What the driver's result sets know beyond JDBC. */
public final class DriverResults {
  private static final Field ROW = DriverCheck.field(PgResultSet.class, "thisRow");

  private DriverResults() {}

  /** Returns the size of the current row as the server sent it. */
  public static int bytesOfRow(ResultSet result) {
    return ((Tuple) DriverCheck.read(ROW, result)).length();
  }

  /** False with {@code preferQueryMode=simple}, where the driver ignores the fetch size. */
  public static boolean canFetchInPortions(DriverConnection driver) {
    return driver.raw.getPreferQueryMode() != PreferQueryMode.SIMPLE;
  }

  /** The statement that made the result, even one that the driver made for itself. */
  public static Statement statementOf(ResultSet result) {
    return ((PgResultSet) result).getPGStatement();
  }

  /** Fills the driver's cache with the types of the columns, which may take catalog queries. */
  public static void lookUpTypes(DriverConnection driver, ResultSet result) throws SQLException {
    TypeInfo types = driver.raw.getTypeInfo();
    for (int column = result.getMetaData().getColumnCount(); column > 0; column--) {
      types.getSQLType(types.getPGType(((PgResultSet) result).getColumnOID(column)));
    }
  }

  /**
   * True if the driver reads the column with no catalog query, into a value that needs no
   * connection.
   */
  public static boolean isSelfContained(ResultSet result, int column) throws SQLException {
    if (column < 1 || column > result.getMetaData().getColumnCount()) {
      return false;
    }
    return switch (((PgResultSet) result).getColumnOID(column)) {
      case Oid.BOOL, Oid.INT2, Oid.INT4, Oid.INT8, Oid.FLOAT4, Oid.FLOAT8, Oid.NUMERIC -> true;
      case Oid.TEXT, Oid.VARCHAR, Oid.BPCHAR, Oid.BYTEA, Oid.UUID, Oid.JSON, Oid.JSONB -> true;
      case Oid.DATE, Oid.TIME, Oid.TIMETZ, Oid.TIMESTAMP, Oid.TIMESTAMPTZ -> true;
      default -> false;
    };
  }
}
