package io.rockpool.internal.session;

import io.rockpool.internal.sql.Token;
import io.rockpool.internal.sql.Tokens;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Everything in a text that could lead to code in the database. It does not parse, so it takes
 * columns and keywords for names too. That costs only a longer lookup.
 *
 * @param symbols the characters of the text's operators and casts, as {@link #symbolsOf} gives them
 * @param tables hash codes of the names that stand where a table does
 */
record Names(List<Name> all, int symbols, List<Integer> tables) {
  static final Names NONE = new Names(List.of(), 0, List.of());

  /** The colon stands for an explicit cast. */
  private static final String SYMBOLS = ":+-*/<>=~!@#%^&|`?";

  private static final Set<String> BEFORE_TABLES = Vocabulary.of("from into join table update");

  /** These never name anything unless quoted, and call no operator. */
  private static final Set<String> RESERVED =
      Vocabulary.of(
          "and as false for from into limit not null offset on or returning select true where");

  static Names of(Tokens tokens, boolean writes) {
    Name.Use object = writes ? Name.Use.WRITE : Name.Use.READ;
    Set<Name> names = new LinkedHashSet<>();
    List<Integer> tables = new ArrayList<>();
    int symbols = 0;
    for (int i = 0; i < tokens.size(); i++) {
      Token token = tokens.get(i);
      if (token.kind() == Token.Kind.SYMBOL || token.is("cast")) {
        symbols |= symbolsOf(token.is("cast") ? ":" : token.text());
      } else if (token.isName() && !token.isOneOf(RESERVED)) {
        boolean qualified = tokens.get(i - 1).is(".");
        String schema = qualified ? tokens.get(i - 2).unquoted() : "";
        names.add(new Name(object, schema, token.unquoted()));
        if (tokens.get(i + 1).is("(")) {
          names.add(new Name(Name.Use.CALL, schema, token.unquoted()));
        } else if (qualified) {
          names.add(new Name(Name.Use.FIELD, "", token.unquoted()));
        }
        if (tokens.get(i - 1).isOneOf(BEFORE_TABLES)) {
          tables.add(token.text().hashCode());
        }
      }
    }
    return new Names(List.copyOf(names), symbols, List.copyOf(tables));
  }

  /** One bit for each operator character in the text. */
  static int symbolsOf(String text) {
    return text.chars()
        .map(SYMBOLS::indexOf)
        .filter(bit -> bit >= 0)
        .reduce(0, (bits, bit) -> bits | 1 << bit);
  }

  boolean isEmpty() {
    return all.isEmpty() && symbols == 0;
  }
}
