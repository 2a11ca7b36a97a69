package io.rockpool.differential;

import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.TransactionState;

/**
 * All that one borrower does, from connecting to closing.
 *
 * @param viaDatabase whether it uses {@link Database} rather than plain JDBC
 * @param setup runs once, before the body
 * @param rounds how often the body runs; the driver prepares a statement at its fifth use
 */
record Script(
    boolean viaDatabase, Transaction transaction, List<Step> setup, List<Step> body, int rounds) {
  static final String FAILED = "SQLSTATE ";

  enum Transaction {
    NONE,
    COMMITTED,
    ROLLED_BACK,
    LEFT_OPEN
  }

  static Script of(Step... body) {
    return new Script(false, Transaction.NONE, List.of(), List.of(body), 1);
  }

  /** The steps in the order in which they run, and in which {@link #run} answers. */
  List<Step> steps() {
    List<Step> steps = new ArrayList<>(setup);
    for (int i = 0; i < rounds; i++) {
      steps.addAll(body);
    }
    return steps;
  }

  /** Each step's answer or SQLSTATE, and then that of ending the transaction. */
  List<String> run(PoolRegistry pools, String url) throws Exception {
    List<String> answers = new ArrayList<>();
    if (viaDatabase) {
      try (Database db = pools.connect(url)) {
        if (transaction != Transaction.NONE) {
          db.begin();
        }
        for (Step step : steps()) {
          answers.add(answer(() -> ((Step.Sql) step).on(db)));
        }
        answers.add(end(db::commit, db::rollback));
      }
    } else {
      try (Connection connection = pools.dataSource(url).getConnection()) {
        answers.addAll(run(connection, connection::commit));
      }
    }
    return answers;
  }

  /** The same from the bare driver, on a connection that has never served anybody else. */
  List<String> runFresh(String url) throws Exception {
    try (Connection connection = DriverManager.getConnection(url)) {
      return run(
          connection,
          () -> {
            // Rockpool refuses this commit, where the driver would roll back and report success.
            if (connection.unwrap(BaseConnection.class).getTransactionState()
                == TransactionState.FAILED) {
              throw new SQLException("The transaction is aborted", "25P02");
            }
            connection.commit();
          });
    }
  }

  private List<String> run(Connection connection, Ending commit) throws Exception {
    List<String> answers = new ArrayList<>();
    connection.setAutoCommit(transaction == Transaction.NONE);
    for (Step step : steps()) {
      answers.add(answer(() -> step.on(connection)));
    }
    answers.add(end(commit, connection::rollback));
    return answers;
  }

  private interface Ending {
    void run() throws SQLException;
  }

  private String end(Ending commit, Ending rollback) throws Exception {
    return answer(
        () -> {
          if (transaction == Transaction.COMMITTED) {
            commit.run();
          } else if (transaction == Transaction.ROLLED_BACK) {
            rollback.run();
          }
          return "ended";
        });
  }

  private static String answer(Callable<String> step) throws Exception {
    try {
      return step.call();
    } catch (SQLException e) {
      return FAILED + e.getSQLState();
    }
  }

  @Override
  public String toString() {
    return "%s, transaction %s: %s, then %d x %s"
        .formatted(viaDatabase ? "Database" : "JDBC", transaction, setup, rounds, body);
  }
}
