package io.rockpool.internal.sql;

import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a text alone says about the types of its {@code ?} placeholders, which count from 0.
 *
 * <p>It recognises a few common shapes. Where it recognises none, the caller asks the server, or
 * the server reports an error that a cast cures. Instances are immutable.
 */
public final class Placeholders {
  /** Built-in functions that take arguments of any type. */
  private static final Set<String> TAKE_ANY =
      words(
          "concat concat_ws format json_build_array json_build_object jsonb_build_array"
              + " jsonb_build_object to_json to_jsonb array_to_json num_nulls num_nonnulls"
              + " pg_typeof unnest cardinality array_length array_to_string");

  /** A migration can give the name of a user's type to another type, but not one of these. */
  private static final Set<String> BUILT_IN_TYPES =
      words(
          "text varchar json jsonb xml uuid inet cidr bool boolean smallint int integer bigint"
              + " int2 int4 int8 numeric float4 float8 date time timetz timestamp timestamptz interval");

  private static final Set<String> QUANTIFIERS = words("any all some");
  private static final Set<String> AFTER_SELECT_LIST =
      words("from where group order union except intersect on returning");
  private static final Set<String> WRITES = words("insert update merge");
  private static final Set<String> BEFORE_STORED = words("values select then else row");
  private static final Set<String> AFTER_STORED = words("where returning when else end on union");

  /**
   * Recent texts by hash, since the same few run again and again. Entries are immutable, so a race
   * only loses one. They hold their text weakly, because it may contain a secret.
   */
  private static final @Nullable Placeholders[] RECENT = new Placeholders[1024];

  private final WeakReference<String> sql;
  private final boolean standardStrings;
  private final BitSet untyped = new BitSet();
  private final BitSet selected = new BitSet();
  private final BitSet arrays = new BitSet();
  private final BitSet converted = new BitSet();
  private final BitSet builtIn = new BitSet();
  private final BitSet compared = new BitSet();

  /** {@code standardStrings} is the server's {@code standard_conforming_strings}. */
  public static Placeholders of(String sql, boolean standardStrings) {
    int slot = sql.hashCode() & (RECENT.length - 1);
    Placeholders found = RECENT[slot];
    if (found == null || found.standardStrings != standardStrings || !sql.equals(found.sql.get())) {
      found = new Placeholders(sql, standardStrings);
      RECENT[slot] = found;
    }
    return found;
  }

  private Placeholders(String sql, boolean standardStrings) {
    this.sql = new WeakReference<>(sql);
    this.standardStrings = standardStrings;
    Tokens text = new Tokens(sql, standardStrings);
    ResultColumns result = new ResultColumns(text);
    // The context is the token before the enclosing bracket, or SELECT in a select list.
    Token context = Token.END;
    Deque<Token> outer = new ArrayDeque<>();
    boolean inserts = false;
    boolean writes = false;
    for (int at = 0, index = 0; at < text.size(); at++) {
      Token token = text.get(at);
      if (token.isPlaceholder()) {
        Token before = text.get(at - 1);
        Token after = text.get(at + 1);
        boolean whole = startsItem(before) && endsItem(after);
        boolean cast = after.is("::") || (whole && context.is("cast"));
        boolean plainCast = cast && !text.get(at + 3).is(".");
        untyped.set(
            index,
            isNullTest(text, at + 1)
                || (whole && context.isName() && TAKE_ANY.contains(context.text())));
        selected.set(index, whole && !inserts && context.is("select"));
        arrays.set(
            index,
            (whole && context.isOneOf(QUANTIFIERS))
                || (cast && text.get(plainCast ? at + 3 : at + 5).is("[")));
        converted.set(index, cast || (writes && mayBeStored(context, before, after)));
        builtIn.set(
            index, plainCast && text.areCertain() && text.get(at + 2).isOneOf(BUILT_IN_TYPES));
        compared.set(index, result.isComparedWith(at));
        index++;
      } else if (token.is("(") || token.is("[")) {
        outer.push(context);
        context = text.get(at - 1);
      } else if (token.is(")") || token.is("]")) {
        context = outer.isEmpty() ? Token.END : outer.pop();
      } else if (token.is("select")) {
        context = token;
      } else if (token.is(";") || token.isOneOf(AFTER_SELECT_LIST)) {
        context = Token.END;
      }
      inserts |= token.is("insert");
      writes |= token.isOneOf(WRITES);
    }
  }

  static Set<String> words(String words) {
    return Set.of(words.split(" "));
  }

  /** True if a list item starts after this token. */
  static boolean startsItem(Token before) {
    return before.is("(") || before.is(",") || before.is("select");
  }

  /** True if a list item ends before this token. */
  static boolean endsItem(Token after) {
    return after.is(",") || after.is(")") || after.is(";") || after.is("as") || after.is("from");
  }

  private static boolean isNullTest(Tokens text, int at) {
    return text.get(at).is("is")
        && text.get(text.get(at + 1).is("not") ? at + 2 : at + 1).is("null");
  }

  /** True unless the placeholder is an operand or a function's argument. */
  private static boolean mayBeStored(Token context, Token before, Token after) {
    return (!context.isName() || context.isOneOf(BEFORE_STORED))
        && (startsItem(before) || before.is("=") || before.isOneOf(BEFORE_STORED))
        && (endsItem(after) || after.isOneOf(AFTER_STORED));
  }

  /** True if the server cannot infer a type, as in {@code ? is null} and {@code concat(?)}. */
  public boolean needsType(int index) {
    return untyped.get(index);
  }

  /** True if any type will do: the server infers none, or the value is a column of the result. */
  public boolean takesAnyType(int index) {
    return untyped.get(index) || selected.get(index);
  }

  /** True if the text shows that an array is welcome, as in {@code any(?)} or {@code ?::int[]}. */
  public boolean takesArray(int index) {
    return arrays.get(index) || takesAnyType(index);
  }

  /** True if a cast or an assignment may turn a value into text, whatever its type. */
  public boolean mayBeConverted(int index) {
    return converted.get(index);
  }

  /** True if the placeholder is cast to a built-in type, so the server always infers that one. */
  public boolean hasFixedType(int index) {
    return builtIn.get(index);
  }

  /** True if the placeholder gets its type from a column that is also in the query's result. */
  public boolean hasTypeOfResultColumn(int index) {
    return compared.get(index);
  }
}
