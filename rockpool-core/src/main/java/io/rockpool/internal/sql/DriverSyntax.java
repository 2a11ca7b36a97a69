package io.rockpool.internal.sql;

import java.sql.SQLDataException;
import java.sql.SQLException;
import java.sql.SQLSyntaxErrorException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A text and its values as the driver takes them: {@code ?} for each value in order, and {@code ??}
 * for the question mark of an operator.
 */
@SuppressWarnings("ArrayRecordComponent") // The array is only passed on, and never compared.
public record DriverSyntax(String sql, @Nullable Object[] values) {
  /** PostgreSQL takes at most 65,535 parameters. */
  private static final int MAX_DIGITS = 5;

  /** A stretch of the text: a question mark if the number is negative, and otherwise {@code $n}. */
  private record Mark(int start, int end, int number) {}

  /**
   * Translates {@code $1} placeholders. In a text that has those, or no values, it also escapes
   * each single question mark, which must then be part of an operator.
   */
  public static DriverSyntax of(String sql, @Nullable Object[] values, boolean standardStrings)
      throws SQLException {
    if (sql.indexOf('$') < 0 && (values.length > 0 || sql.indexOf('?') < 0)) {
      return new DriverSyntax(sql, values);
    }
    List<Mark> marks = new ArrayList<>();
    boolean positional = false;
    boolean creates = false;
    boolean ownsNumbers = false;
    Lexer lexer = new Lexer(sql, standardStrings);
    for (Token before = Token.END; ; before = lexer.token()) {
      boolean more = lexer.next();
      positional |=
          lexer.token().isPlaceholder()
              ? expectsOperand(before)
              : before.isPlaceholder() && Placeholders.endsItem(lexer.token());
      if (!more) {
        break;
      } else if (lexer.token().isPlaceholder()) {
        marks.add(new Mark(lexer.start(), lexer.start() + 1, -1));
      } else if (lexer.token().kind() == Token.Kind.VALUE
          && sql.charAt(lexer.start()) == '$'
          && !ownsNumbers) {
        boolean tooLong = lexer.end() - lexer.start() > 1 + MAX_DIGITS;
        marks.add(
            new Mark(
                lexer.start(),
                lexer.end(),
                tooLong ? 0 : Integer.parseInt(sql, lexer.start() + 1, lexer.end(), 10)));
      }
      // In these statements $1 is a parameter of the thing that they define or explain.
      ownsNumbers |=
          (before.is(";") && lexer.is("prepare"))
              || lexer.is("generic_plan")
              || (creates && (lexer.is("function") || lexer.is("procedure")));
      creates |= lexer.is("create");
    }
    int[] numbers = marks.stream().mapToInt(Mark::number).filter(number -> number >= 0).toArray();
    if (numbers.length == 0 && (positional || values.length > 0)) {
      return new DriverSyntax(sql, values);
    } else if (positional) {
      throw new SQLSyntaxErrorException(
          "Write the placeholders as ? or as $1, $2, but not both.", "42601");
    }
    return new DriverSyntax(rewrite(sql, marks), inOrder(numbers, values));
  }

  private static boolean expectsOperand(Token before) {
    return Placeholders.startsItem(before) || before.is("=") || before.is("<") || before.is(">");
  }

  private static String rewrite(String sql, List<Mark> marks) {
    StringBuilder text = new StringBuilder();
    int copied = 0;
    for (Mark mark : marks) {
      text.append(sql, copied, mark.start()).append('?');
      copied = mark.end();
      if (mark.number() < 0) {
        text.append('?');
      } else if (sql.startsWith("?", copied)) {
        text.append(' '); // Otherwise the driver would pair the placeholder with the operator.
      }
    }
    return text.append(sql, copied, sql.length()).toString();
  }

  private static @Nullable Object[] inOrder(int[] numbers, @Nullable Object[] values)
      throws SQLException {
    if (IntStream.of(numbers).anyMatch(number -> number < 1 || number > values.length)
        || IntStream.of(numbers).distinct().count() < values.length) {
      throw new SQLDataException(
          "The placeholders must be numbered from $1 to the number of values, which is "
              + values.length
              + ", and use each value.",
          "22023");
    }
    @Nullable Object[] ordered = new Object[numbers.length];
    Arrays.setAll(ordered, i -> values[numbers[i] - 1]);
    return ordered;
  }
}
