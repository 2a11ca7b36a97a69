package io.rockpool.poolers;

import static io.rockpool.poolers.Visit.READ;
import static io.rockpool.poolers.Visit.write;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.util.Arrays;
import org.postgresql.PGResultSetMetaData;

/** The ways in which a borrower can begin and end transactions. */
enum Shape implements Visit.Script {
  /** Often enough for the driver to name the statement. */
  AUTO_COMMIT {
    @Override
    public void run(Visit visit) throws SQLException {
      for (int i = 0; i < 7; i++) {
        visit.look();
      }
      visit.run(write(1));
    }
  },
  ERROR_IN_AUTO_COMMIT {
    @Override
    public void run(Visit visit) throws SQLException {
      visit.attempt("select 1 / 0");
      visit.look();
      visit.attempt(write(1) + "; select nonsense");
      visit.run(write(2));
    }
  },
  BATCHES {
    @Override
    public void run(Visit visit) throws SQLException {
      try (Statement statement = visit.connection.createStatement()) {
        statement.addBatch(write(1));
        statement.addBatch(write(2));
        visit.note(Arrays.toString(statement.executeBatch()));
      }
      batch(visit, 6);
      visit.connection.setAutoCommit(false);
      batch(visit, 6);
      visit.connection.commit();
    }
  },
  /** The driver sends a Sync after some 250 rows, which ends a transaction in auto-commit mode. */
  LONG_BATCH {
    @Override
    public void run(Visit visit) throws SQLException {
      batch(visit, 270);
    }
  },
  SEVERAL_TRANSACTIONS {
    @Override
    public void run(Visit visit) throws SQLException {
      visit.connection.setAutoCommit(false);
      visit.run(write(1));
      visit.connection.commit();
      visit.run(write(2));
      visit.connection.rollback();
      visit.attempt("select 1 / 0");
      visit.connection.rollback();
      visit.look();
      visit.run(write(3));
      visit.connection.setAutoCommit(true);
      visit.look();
    }
  },
  READ_ONLY_TRANSACTIONS {
    @Override
    public void run(Visit visit) throws SQLException {
      visit.connection.setAutoCommit(false);
      visit.connection.setReadOnly(true);
      visit.look();
      visit.connection.commit();
      visit.look();
      visit.attempt(write(1));
      visit.connection.rollback();
    }
  },
  SAVEPOINT_FIRST {
    @Override
    public void run(Visit visit) throws SQLException {
      visit.connection.setAutoCommit(false);
      Savepoint start = visit.connection.setSavepoint();
      visit.run(write(1));
      visit.attempt("select 1 / 0");
      visit.connection.rollback(start);
      visit.look();
      visit.run(write(2));
      visit.connection.commit();
    }
  },
  SET_TRANSACTION_FIRST {
    @Override
    public void run(Visit visit) throws SQLException {
      visit.connection.setAutoCommit(false);
      visit.run("set transaction isolation level repeatable read");
      visit.run("show transaction_isolation");
      visit.look();
      visit.connection.commit();
    }
  },
  /** The driver keeps the level in the session, where a transaction pooler would lose it. */
  ISOLATION_BY_JDBC {
    @Override
    public void run(Visit visit) throws SQLException {
      visit.connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
      visit.connection.setAutoCommit(false);
      visit.run("show transaction_isolation");
      visit.look();
      visit.connection.commit();
    }
  },
  BEGIN_AS_TEXT {
    @Override
    public void run(Visit visit) throws SQLException {
      visit.run("begin isolation level repeatable read");
      visit.run("show transaction_isolation");
      visit.run(write(1));
      visit.run("commit");
      visit.look();
      visit.run("begin");
      visit.run(write(2));
      visit.run("rollback");
      visit.look();
    }
  },
  COMMIT_IN_A_TEXT {
    @Override
    public void run(Visit visit) throws SQLException {
      visit.run(String.join(";", write(1), "commit", write(2), READ));
      visit.run(String.join(";", "begin", write(3), "rollback", write(4)));
      visit.connection.setAutoCommit(false);
      visit.run(String.join(";", write(5), "commit", write(6), READ));
      visit.run(write(7));
      visit.connection.commit();
    }
  },
  COMMIT_IN_A_BATCH {
    @Override
    public void run(Visit visit) throws SQLException {
      try (Statement statement = visit.connection.createStatement()) {
        for (String sql : new String[] {"begin", write(1), "commit", write(2)}) {
          statement.addBatch(sql);
        }
        visit.note(Arrays.toString(statement.executeBatch()));
      }
    }
  },
  COMMIT_AND_CHAIN {
    @Override
    public void run(Visit visit) throws SQLException {
      visit.connection.setAutoCommit(false);
      visit.run(write(1));
      visit.run("commit and chain");
      visit.run(write(2));
      visit.run("rollback and chain");
      visit.look();
      visit.connection.commit();
    }
  },
  CURSOR {
    @Override
    public void run(Visit visit) throws SQLException {
      visit.connection.setAutoCommit(false);
      try (Statement statement = visit.connection.createStatement()) {
        statement.setFetchSize(2);
        visit.read(statement.executeQuery(READ + " from generate_series(1, 5)"));
      }
      visit.connection.commit();
    }
  },
  /** The server resolves names for these, although nothing is executed. */
  DESCRIPTIONS {
    @Override
    public void run(Visit visit) throws SQLException {
      visit.note(visit.connection.getSchema());
      try (PreparedStatement statement = visit.connection.prepareStatement("table item")) {
        visit.note(statement.getMetaData().unwrap(PGResultSetMetaData.class).getBaseSchemaName(1));
      }
    }
  },
  LEFT_OPEN {
    @Override
    public void run(Visit visit) throws SQLException {
      visit.connection.setAutoCommit(false);
      visit.look();
      visit.run(write(1));
    }
  };

  private static void batch(Visit visit, int rows) throws SQLException {
    try (PreparedStatement statement = visit.connection.prepareStatement(write("?"))) {
      for (int row = 0; row < rows; row++) {
        statement.setInt(1, row);
        statement.addBatch();
      }
      visit.note(Arrays.stream(statement.executeBatch()).sum());
    }
  }
}
