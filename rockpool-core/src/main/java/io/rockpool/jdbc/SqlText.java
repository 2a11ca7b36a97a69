package io.rockpool.jdbc;

import org.postgresql.core.Parser;

/** Walks the tokens of SQL text, with the driver's own rules for quotes and comments. */
final class SqlText {
  private final String sql;
  private final char[] chars;
  private final boolean standardStrings;
  private int start;
  private int end;

  SqlText(String sql, boolean standardStrings) {
    this.sql = sql;
    this.standardStrings = standardStrings;
    chars = sql.toCharArray();
  }

  /** True if a statement in the text commits, rolls back or prepares the open transaction. */
  static boolean endsTransaction(String sql, boolean standardStrings) {
    SqlText text = new SqlText(sql, standardStrings);
    do {
      text.next();
      if (text.startsEnding()) {
        return true;
      }
    } while (text.skipStatement());
    return false;
  }

  /** True if the text opens with what an aborted transaction would turn into a rollback. */
  static boolean startsWithCommit(String sql) {
    SqlText text = new SqlText(sql, true);
    while (text.next() && text.is(";")) {}
    return !text.is("rollback") && !text.is("abort") && text.startsEnding();
  }

  private boolean startsEnding() {
    if (is("prepare")) {
      return next() && is("transaction") && next() && !is("as") && !is("(");
    }
    if (is("rollback")) {
      if (next() && (is("work") || is("transaction"))) {
        next();
      }
      return !is("to");
    }
    return is("commit") || is("end") || is("abort");
  }

  /** Moves to the semicolon after the current statement, if there is one. */
  private boolean skipStatement() {
    if (sql.indexOf(';', start) < 0) {
      return false;
    }
    // A function's BEGIN ATOMIC body holds semicolons, and ends with an END of its own.
    int depth = 0;
    boolean afterBegin = false;
    while (depth > 0 || !is(";")) {
      if ((afterBegin && is("atomic")) || (depth > 0 && is("case"))) {
        depth++;
      } else if (depth > 0 && is("end")) {
        depth--;
      }
      afterBegin = is("begin");
      if (!next()) {
        return false;
      }
    }
    return true;
  }

  /** Moves to the next word, quoted text or symbol. At the end, the token is empty. */
  boolean next() {
    do {
      start = end;
      if (start == chars.length) {
        return false;
      }
      end = Math.min(lastOfToken() + 1, chars.length);
    } while (isBlank());
    return true;
  }

  private int lastOfToken() {
    return switch (chars[start]) {
      case '\'' -> Parser.parseSingleQuotes(chars, start, standardStrings);
      case '"' -> Parser.parseDoubleQuotes(chars, start);
      case '$' -> Parser.parseDollarQuotes(chars, start);
      case '-' -> Parser.parseLineComment(chars, start);
      case '/' -> Parser.parseBlockComment(chars, start);
      case '?' -> sql.startsWith("??", start) ? start + 1 : start; // ?? is the operator ?
      default -> {
        int last = start;
        if (Parser.isIdentifierStartChar(chars[start])) {
          while (last + 1 < chars.length && Parser.isIdentifierContChar(chars[last + 1])) {
            last++;
          }
        }
        yield last;
      }
    };
  }

  private boolean isBlank() {
    char first = chars[start];
    return Character.isWhitespace(first) || (end - start > 1 && (first == '-' || first == '/'));
  }

  /** True if the current token is this word, in any case, or this symbol. */
  boolean is(String token) {
    return end - start == token.length() && sql.regionMatches(true, start, token, 0, end - start);
  }

  String token() {
    return sql.substring(start, end);
  }
}
