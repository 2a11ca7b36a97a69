package io.rockpool.poolers;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/** One borrow, which notes all that it is told, so that two can be compared. */
final class Visit {
  static final String READ = "select " + Shop.WHO;

  /** One read in auto-commit mode. */
  static final Script LOOK = Visit::look;

  final Connection connection;
  private final List<String> notes = new ArrayList<>();

  interface Script {
    void run(Visit visit) throws SQLException;
  }

  private Visit(Connection connection) {
    this.connection = connection;
  }

  /** Runs the script and closes the connection. Returns the notes, and then what was committed. */
  static List<String> of(Connection connection, Script script) throws SQLException {
    Visit visit = new Visit(connection);
    try (connection) {
      script.run(visit);
    }
    visit.notes.addAll(Shop.takeJournal());
    return visit.notes;
  }

  static String write(Object mark) {
    return "insert into public.journal values (" + mark + ", " + Shop.WHO + ")";
  }

  void note(Object value) {
    notes.add(String.valueOf(value));
  }

  /** Notes who the session is, and any warning, which could only be about a statement of ours. */
  void look() throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(READ)) {
      read(statement.executeQuery());
      if (statement.getWarnings() != null || connection.getWarnings() != null) {
        note("warned: " + statement.getWarnings() + ", " + connection.getWarnings());
      }
    }
  }

  /** Notes each result of a text. */
  void run(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      boolean rows = statement.execute(sql);
      for (; rows || statement.getUpdateCount() >= 0; rows = statement.getMoreResults()) {
        if (rows) {
          read(statement.getResultSet());
        } else {
          note("count " + statement.getUpdateCount());
        }
      }
    }
  }

  /** As {@link #run}, for a text that is meant to fail. */
  void attempt(String sql) {
    try {
      run(sql);
    } catch (SQLException e) {
      note("error " + e.getSQLState());
    }
  }

  void read(ResultSet rows) throws SQLException {
    try (rows) {
      while (rows.next()) {
        note(rows.getString(1));
      }
    }
  }
}
