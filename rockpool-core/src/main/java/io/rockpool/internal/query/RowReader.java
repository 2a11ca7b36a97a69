package io.rockpool.internal.query;

import io.rockpool.internal.pgjdbc.ColumnReader;
import io.rockpool.internal.pgjdbc.DriverConnection;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLNonTransientException;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Turns the current row of a result into a {@link Row}. */
final class RowReader {
  private final ColumnReader[] columns;
  private final Map<String, Integer> index = new LinkedHashMap<>();

  RowReader(DriverConnection driver, ResultSet result) throws SQLException {
    ResultSetMetaData metadata = result.getMetaData();
    columns = new ColumnReader[metadata.getColumnCount()];
    for (int i = 0; i < columns.length; i++) {
      columns[i] = new ColumnReader(driver, result, i + 1);
      String label = metadata.getColumnLabel(i + 1);
      if (index.put(label, i) != null) {
        throw new SQLNonTransientException(
            "Several columns are labelled \"" + label + "\". Name them apart with AS.", "42702");
      }
    }
  }

  Row read() throws SQLException {
    @Nullable Object[] values = new Object[columns.length];
    for (int i = 0; i < columns.length; i++) {
      values[i] = columns[i].read();
    }
    return new Row(index, values);
  }
}
