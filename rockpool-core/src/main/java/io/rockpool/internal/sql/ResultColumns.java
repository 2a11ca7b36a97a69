package io.rockpool.internal.sql;

import java.util.BitSet;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * The columns that a simple query returns unchanged: one SELECT, with no subquery, and nothing that
 * merges two columns into one.
 */
final class ResultColumns {
  private static final Set<String> NOT_SIMPLE =
      Placeholders.words("select union intersect except using natural into");
  private static final Set<String> BEFORE_CONDITION = Placeholders.words("where and or not on");
  private static final Set<String> AFTER_CONDITION =
      Placeholders.words("and or where group order limit offset fetch for");
  private static final Set<String> COMPARISONS = Placeholders.words("like ilike between");

  /** The table is the column's qualifier, or empty. The name may be a star. */
  private record Column(String table, Token name) {}

  private static final Token STAR = new Token(Token.Kind.SYMBOL, "*");

  private final Tokens text;
  private final Set<Column> columns = new HashSet<>();

  /** The positions of the placeholders that are compared with one of the columns. */
  private final BitSet compared = new BitSet();

  ResultColumns(Tokens text) {
    this.text = text;
    if (isSimpleQuery()) {
      for (int at = readSelectList(); at < text.size(); at++) {
        if (text.get(at).is("(") || text.get(at).isOneOf(BEFORE_CONDITION)) {
          readCondition(at + 1);
        }
      }
    }
  }

  /** True if the token at this position is a placeholder that is compared with such a column. */
  boolean isComparedWith(int at) {
    return compared.get(at);
  }

  private boolean isSimpleQuery() {
    return text.areCertain()
        && text.get(0).is("select")
        && IntStream.range(1, text.size())
            .noneMatch(
                at ->
                    text.get(at).isOneOf(NOT_SIMPLE)
                        || (text.get(at).is(";") && at < text.size() - 1));
  }

  /** Collects the items that are plain columns or stars, and returns where the list ends. */
  private int readSelectList() {
    int at = 0;
    for (int depth = 0; at < text.size() && !(depth == 0 && text.get(at).is("from")); at++) {
      Token token = text.get(at);
      if (token.is("(") || token.is("[")) {
        depth++;
      } else if (token.is(")") || token.is("]")) {
        depth--;
      } else if (depth == 0
          && Placeholders.startsItem(token)
          && Placeholders.endsItem(text.get(afterColumn(at + 1)))) {
        columns.add(columnAt(at + 1));
      }
    }
    return at;
  }

  /** Recognises a column before {@code = ?}, {@code = any(?)}, {@code in (?, ?)} and the like. */
  private void readCondition(int start) {
    int operator = afterColumn(start);
    int at = operator;
    while (text.get(at).is("=") || text.get(at).is("<") || text.get(at).is(">")) {
      at++;
    }
    if (!text.get(start).isName() || !isReturned(columnAt(start))) {
      return;
    } else if (at > operator && text.get(at).is("any")) {
      readList(at + 1);
    } else if (text.get(operator).is("in")) {
      readList(operator + 1);
    } else if (at > operator) {
      readOperand(at);
    } else if (text.get(operator).isOneOf(COMPARISONS)) {
      readOperand(operator + 1);
      if (text.get(operator).is("between") && text.get(operator + 2).is("and")) {
        readOperand(operator + 3);
      }
    }
  }

  private void readOperand(int at) {
    Token after = text.get(at + 1);
    if (after.is(")") || after.is(";") || after.isOneOf(AFTER_CONDITION)) {
      compared.set(at);
    }
  }

  /** Any other item in the list could decide the type, so all must be placeholders. */
  private void readList(int open) {
    int at = open;
    while (text.get(at).is(at == open ? "(" : ",") && text.get(at + 1).isPlaceholder()) {
      at += 2;
    }
    if (text.get(at).is(")")) {
      compared.set(open, at);
    }
  }

  private boolean isReturned(Column column) {
    return columns.contains(column)
        || columns.contains(new Column(column.table(), STAR))
        || columns.contains(new Column("", STAR));
  }

  private Column columnAt(int at) {
    return text.get(at + 1).is(".")
        ? new Column(text.get(at).text(), text.get(at + 2))
        : new Column("", text.get(at));
  }

  private int afterColumn(int at) {
    return text.get(at + 1).is(".") ? at + 3 : at + 1;
  }
}
