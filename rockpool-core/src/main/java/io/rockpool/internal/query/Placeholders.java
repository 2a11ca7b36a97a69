package io.rockpool.internal.query;

import io.rockpool.internal.sql.Lexer;
import io.rockpool.internal.sql.Token;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.Set;

/**
 * Finds the placeholders whose type the server cannot infer.
 *
 * <p>Strings and nulls are sent without a type, like literals, so that they fit JSON, enum and
 * other columns. In {@code ? is null} or {@code concat(?)} the server refuses that, and there they
 * go as text. If this class misses such a place, the server reports an error and the user can add a
 * cast.
 */
final class Placeholders {
  /** Built-in functions that take arguments of any type. */
  private static final Set<String> TAKE_ANY =
      Set.of(
          ("concat concat_ws format json_build_array json_build_object jsonb_build_array"
                  + " jsonb_build_object to_json to_jsonb array_to_json num_nulls num_nonnulls"
                  + " pg_typeof unnest cardinality array_length array_to_string")
              .split(" "));

  private static final Set<String> AFTER_SELECT_LIST =
      Set.of("from", "where", "group", "order", "union", "except", "intersect", "on", "returning");

  private static final Set<String> AFTER_ITEM = Set.of(",", ")", ";", "as", "from");

  private final BitSet untyped = new BitSet();
  private final BitSet selected = new BitSet();

  Placeholders(String sql, boolean standardStrings) {
    Lexer text = new Lexer(sql, standardStrings);
    Deque<String> outer = new ArrayDeque<>();
    // The context is the function or select list that directly encloses the token.
    String context = "";
    String previous = "";
    boolean startsItem = false;
    boolean inserts = false;
    int index = -1;
    for (boolean more = true; more; ) {
      more = text.next(); // The end of the text reads as a semicolon.
      String token = spelling(text.token());
      if (previous.equals("?")) {
        boolean whole = startsItem && AFTER_ITEM.contains(token);
        untyped.set(
            index, token.equals("is") ? readNullTest(text) : whole && TAKE_ANY.contains(context));
        selected.set(index, whole && !inserts && context.equals("select"));
      }
      switch (token) {
        case "?" -> {
          index++;
          startsItem = previous.equals("(") || previous.equals(",") || previous.equals("select");
        }
        case "(", "[" -> {
          outer.push(context);
          context = previous;
        }
        case ")", "]" -> context = outer.isEmpty() ? "" : outer.pop();
        case "select" -> context = token;
        case "insert" -> inserts = true;
        default -> context = AFTER_SELECT_LIST.contains(token) ? "" : context;
      }
      previous = token;
    }
  }

  /** Returns "" for strings, quoted names and the operator ?, so that they match no keyword. */
  private static String spelling(Token token) {
    boolean quoted =
        token.kind() == Token.Kind.STRING
            || (token.kind() == Token.Kind.NAME && !TAKE_ANY.contains(token.text()));
    return quoted || token.is("?") ? "" : token.text();
  }

  /**
   * Reads the words after IS, and returns true for a null test. IS DISTINCT FROM is not one: it
   * takes its type from the other operand.
   */
  private static boolean readNullTest(Lexer text) {
    if (text.next() && text.is("not")) {
      text.next();
    }
    return text.is("null");
  }

  /** True if the server would refuse this placeholder without a type. Counts from 0. */
  boolean needsType(int index) {
    return untyped.get(index);
  }

  /** True if this placeholder is a column of the result, where the server would infer text. */
  boolean isSelected(int index) {
    return selected.get(index);
  }
}
