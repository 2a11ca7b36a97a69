package io.rockpool.internal.query;

import io.rockpool.internal.jdbc.BorrowedConnection;
import io.rockpool.internal.jdbc.InferredTypes;
import io.rockpool.internal.pgjdbc.Domains;
import io.rockpool.internal.pgjdbc.DriverStatement;
import io.rockpool.internal.sql.Placeholders;
import java.sql.PreparedStatement;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.sql.SQLSyntaxErrorException;
import java.sql.Time;
import java.sql.Timestamp;
import java.sql.Types;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.Period;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Date;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PGobject;

/**
 * Binds Java values to the placeholders of one text.
 *
 * <p>Strings and nulls are sent with no type, like quoted literals, so that they fit JSON, enum and
 * other columns. Where the server cannot infer a type, they are sent as text.
 */
final class Parameters {
  private static final String ARRAY_ADVICE =
      "A collection is one value, an array. Instead of in (?) write = any(?), and instead of not in (?)"
          + " write <> all(?). Pass JSON as a String. If you do mean an array, cast it, as in ?::text[].";

  /** The server's errors for an operator, function or assignment that does not take an array. */
  private static final Set<String> WRONG_TYPE = Set.of("42883", "42804", "42846");

  /**
   * The errors by which a stale type shows before the server compares the result's types: there is
   * no such operator, the value does not fit the type, or the type is gone.
   */
  private static final Set<String> STALE_TYPE =
      Set.of("42883", "42804", "42725", "22P02", "22003", "22007", "22008", "XX000");

  private final BorrowedConnection connection;
  private final String sql;
  private final @Nullable Object[] values;

  /** A script may fail to be described only because its earlier statements have not run yet. */
  private boolean describingScript;

  /** Converts the values. That may run the user's code, so it happens outside the driver. */
  Parameters(BorrowedConnection connection, String sql, @Nullable Object[] given)
      throws SQLException {
    this.connection = connection;
    this.sql = sql;
    values = new Object[given.length];
    for (int i = 0; i < given.length; i++) {
      Object value = simplify(given[i]);
      values[i] = value != null && ArrayLiteral.isArray(value) ? new ArrayLiteral(value) : value;
    }
  }

  void bind(PreparedStatement statement) throws SQLException {
    int wanted = new DriverStatement(statement).parameterCount();
    if (wanted != values.length) {
      throw new SQLDataException(
          "The SQL has %d ? placeholders, but the number of values is %d. For a question mark in an operator, such as jsonb's, write ??."
              .formatted(wanted, values.length),
          "22023");
    }
    for (int i = 0; i < values.length; i++) {
      if (isDoubtfulArray(i)) {
        requireArrays(statement);
        break;
      }
    }
    for (int i = 0; i < values.length; i++) {
      bind(statement, i);
    }
    InferredTypes.refresh(connection, statement, sql);
  }

  /**
   * True if the value is an array that the server might silently read as something else. It reads
   * one with no type as whatever the place needs. One with a type it can only cast to text.
   */
  private boolean isDoubtfulArray(int index) {
    return values[index] instanceof ArrayLiteral array
        && !placeholders().takesArray(index)
        && (array.type() == null || placeholders().mayBeConverted(index));
  }

  /** Asks the server what it expects in place of each doubtful array, which takes a round trip. */
  private void requireArrays(PreparedStatement statement) throws SQLException {
    for (int i = 0; i < values.length; i++) {
      if (isDoubtfulArray(i)) {
        bindText(statement, i, null, null);
      } else {
        bind(statement, i);
      }
    }
    DriverStatement described = new DriverStatement(statement);
    describingScript = described.isScript();
    int[] types = described.describe();
    describingScript = false;
    for (int i = 0; i < values.length; i++) {
      if (isDoubtfulArray(i) && !Domains.isArray(connection.driver(), types[i])) {
        throw new SQLSyntaxErrorException(
            "Placeholder "
                + (i + 1)
                + " got a collection, but the server expects no array there. "
                + ARRAY_ADVICE,
            "42804");
      }
    }
  }

  private void bind(PreparedStatement statement, int index) throws SQLException {
    Object value = values[index];
    if (value == null || value instanceof String) {
      bindText(statement, index, (String) value, placeholders().needsType(index) ? "text" : null);
    } else if (value instanceof Duration || value instanceof Period) {
      bindText(statement, index, value.toString(), "interval");
    } else if (value instanceof ArrayLiteral array) {
      String type = array.type();
      bindText(
          statement,
          index,
          array.text(),
          type == null && placeholders().takesAnyType(index) ? "text[]" : type);
    } else if (value instanceof Date date && placeholders().needsType(index)) {
      statement.setObject(index + 1, toLocal(date));
    } else {
      statement.setObject(index + 1, connection.forDriver(value));
    }
  }

  /** The driver sends the dates of java.sql with no type, and those of java.time with one. */
  private static Object toLocal(Date date) {
    if (date instanceof Timestamp timestamp) {
      return timestamp.toLocalDateTime();
    } else if (date instanceof Time time) {
      return time.toLocalTime();
    }
    return date instanceof java.sql.Date day ? day.toLocalDate() : date;
  }

  /** True if the error may come from a type that the server inferred in an earlier execution. */
  boolean mayHaveStaleTypes(PreparedStatement statement, SQLException e) {
    return STALE_TYPE.contains(String.valueOf(e.getSQLState()))
        && new DriverStatement(statement).isPrepared()
        && IntStream.range(0, values.length).anyMatch(placeholders()::hasTypeOfResultColumn);
  }

  /** Returns the server's error, with advice if it is about a parameter's type. */
  SQLException explain(SQLException e) {
    String state = String.valueOf(e.getSQLState());
    if (state.equals("42P18") && values.length > 0) {
      return withAdvice(
          e, "Give the placeholder a type with a cast, as in ?::text or ?::timestamp.");
    }
    boolean aboutArray =
        WRONG_TYPE.contains(state)
            && String.valueOf(e.getMessage()).contains("[]")
            && IntStream.range(0, values.length)
                .anyMatch(i -> values[i] instanceof ArrayLiteral && !placeholders().takesArray(i));
    return aboutArray || (describingScript && state.startsWith("42"))
        ? withAdvice(e, ARRAY_ADVICE)
        : e;
  }

  private static SQLException withAdvice(SQLException e, String advice) {
    return new SQLSyntaxErrorException(e.getMessage() + "\n  " + advice, e.getSQLState(), e);
  }

  /** If the type is null, the server infers it from the SQL, as it does for a quoted literal. */
  private static void bindText(
      PreparedStatement statement, int index, @Nullable String text, @Nullable String type)
      throws SQLException {
    if (type == null) {
      statement.setObject(index + 1, text, Types.OTHER);
    } else {
      PGobject typed = new PGobject();
      typed.setType(type);
      typed.setValue(text);
      statement.setObject(index + 1, typed);
    }
  }

  private Placeholders placeholders() {
    return Placeholders.of(sql, connection.driver().hasStandardStrings());
  }

  /** Turns the types that the driver does not know into ones that it does. */
  @SuppressWarnings("JavaUtilDate")
  static @Nullable Object simplify(@Nullable Object value) {
    if (value instanceof Enum<?> constant) {
      return constant.name();
    }
    if (value instanceof CharSequence || value instanceof Character) {
      return value.toString();
    }
    if (value instanceof Instant instant) {
      return atUtc(instant);
    }
    if (value instanceof ZonedDateTime zoned) {
      return atUtc(zoned.toInstant());
    }
    if (value instanceof Date date && date.getClass() == Date.class) {
      return atUtc(date.toInstant());
    }
    return value;
  }

  /**
   * An Instant beyond the range of OffsetDateTime becomes MAX or MIN, which is sent as infinity.
   */
  private static OffsetDateTime atUtc(Instant instant) {
    if (instant.isAfter(OffsetDateTime.MAX.withOffsetSameLocal(ZoneOffset.UTC).toInstant())) {
      return OffsetDateTime.MAX;
    }
    if (instant.isBefore(OffsetDateTime.MIN.withOffsetSameLocal(ZoneOffset.UTC).toInstant())) {
      return OffsetDateTime.MIN;
    }
    return instant.atOffset(ZoneOffset.UTC);
  }
}
