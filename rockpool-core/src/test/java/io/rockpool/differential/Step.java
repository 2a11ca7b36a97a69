package io.rockpool.differential;

import io.rockpool.Database;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.sql.Types;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** One thing that a borrower does. Its answer is text, so that two connections' can be compared. */
interface Step {
  String on(Connection connection) throws SQLException;

  /** A statement, which can also go through {@link Database}. The server types its values. */
  record Sql(String text, List<String> values) implements Step {
    @Override
    public String on(Connection connection) throws SQLException {
      try (PreparedStatement statement = connection.prepareStatement(text)) {
        for (int i = 0; i < values.size(); i++) {
          statement.setObject(i + 1, values.get(i), Types.OTHER);
        }
        return statement.execute()
            ? rows(statement.getResultSet())
            : String.valueOf(statement.getUpdateCount());
      }
    }

    String on(Database db) throws SQLException {
      return text.matches("(?s)(select|show|with|execute) .*|.* returning .*")
          ? db.query(text, values.toArray()).toString()
          : String.valueOf(db.execute(text, values.toArray()));
    }

    @Override
    public String toString() {
      return values.isEmpty() ? text : text + " " + values;
    }
  }

  /** Calls on the connection itself. */
  record Jdbc(String name, Step calls) implements Step {
    @Override
    public String on(Connection connection) throws SQLException {
      return calls.on(connection);
    }

    @Override
    public String toString() {
      return name;
    }
  }

  static Sql sql(String text, String... values) {
    return new Sql(text, List.of(values));
  }

  /** Writes the rows as those of {@link Database#query} write themselves. */
  static String rows(ResultSet rows) throws SQLException {
    List<Map<String, Object>> all = new ArrayList<>();
    ResultSetMetaData columns = rows.getMetaData();
    while (rows.next()) {
      Map<String, Object> row = new LinkedHashMap<>();
      for (int i = 1; i <= columns.getColumnCount(); i++) {
        Object value = rows.getObject(i);
        row.put(
            columns.getColumnLabel(i),
            value instanceof Timestamp time ? time.toLocalDateTime() : value);
      }
      all.add(row);
    }
    return all.toString();
  }
}
