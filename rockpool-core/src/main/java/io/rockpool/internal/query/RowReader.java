package io.rockpool.internal.query;

import io.rockpool.internal.pgjdbc.ColumnReader;
import io.rockpool.internal.pgjdbc.DriverConnection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLNonTransientException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads the values in the current row of a result. */
final class RowReader {
  final List<ColumnReader> columns = new ArrayList<>();

  /** A null result has no columns. */
  RowReader(DriverConnection driver, @Nullable ResultSet result) throws SQLException {
    for (int i = 1; result != null && i <= result.getMetaData().getColumnCount(); i++) {
      columns.add(new ColumnReader(driver, result, i));
    }
  }

  /** Returns each label's position, for the {@link Row}s of this result to share. */
  Map<String, Integer> index() throws SQLException {
    Map<String, Integer> index = new LinkedHashMap<>();
    for (ColumnReader column : columns) {
      if (index.put(column.label(), index.size()) != null) {
        throw new SQLNonTransientException(
            "Several columns are labelled \"%s\". Name them apart with AS, or use streamByPosition."
                .formatted(column.label()),
            "42702");
      }
    }
    return index;
  }

  @Nullable Object[] read() throws SQLException {
    @Nullable Object[] values = new Object[columns.size()];
    for (int i = 0; i < values.length; i++) {
      values[i] = columns.get(i).read();
    }
    return values;
  }
}
