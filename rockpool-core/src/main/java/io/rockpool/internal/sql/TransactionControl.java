package io.rockpool.internal.sql;

/** Finds the statements that end a transaction. */
public final class TransactionControl {
  private TransactionControl() {}

  /** True if a statement in the text commits, rolls back or prepares the open transaction. */
  public static boolean endsTransaction(String sql, boolean standardStrings) {
    Lexer lexer = new Lexer(sql, standardStrings);
    boolean single = sql.indexOf(';') < 0;
    while (lexer.next()) {
      if (readEnding(lexer)) {
        return true;
      } else if (single) {
        return false;
      }
      skipStatement(lexer);
    }
    return false;
  }

  /** True if the text opens with what an aborted transaction would turn into a rollback. */
  public static boolean startsWithCommit(String sql) {
    Lexer lexer = new Lexer(sql, true);
    while (lexer.next() && lexer.is(";")) {}
    return !lexer.is("rollback") && !lexer.is("abort") && readEnding(lexer);
  }

  /** Reads the first words of a statement, and returns whether it ends the transaction. */
  private static boolean readEnding(Lexer lexer) {
    if (lexer.is("prepare")) {
      return lexer.next()
          && lexer.is("transaction")
          && lexer.next()
          && !lexer.is("as")
          && !lexer.is("(");
    }
    if (lexer.is("rollback")) {
      if (lexer.next() && (lexer.is("work") || lexer.is("transaction"))) {
        lexer.next();
      }
      return !lexer.is("to");
    }
    return lexer.is("commit") || lexer.is("end") || lexer.is("abort");
  }

  /** Moves to the semicolon after the current statement, or to the end of the text. */
  private static void skipStatement(Lexer lexer) {
    // A function's BEGIN ATOMIC body holds semicolons, and ends with an END of its own.
    int depth = 0;
    boolean afterBegin = false;
    for (boolean more = true; more && (depth > 0 || !lexer.is(";")); more = lexer.next()) {
      if ((afterBegin && lexer.is("atomic")) || (depth > 0 && lexer.is("case"))) {
        depth++;
      } else if (depth > 0 && lexer.is("end")) {
        depth--;
      }
      afterBegin = lexer.is("begin");
    }
  }
}
