package io.rockpool.internal.query;

import static java.util.Map.entry;

import io.rockpool.internal.pgjdbc.DriverText;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.SQLException;
import java.sql.SQLNonTransientException;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.Period;
import java.util.Collection;
import java.util.Date;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PGobject;

/** A collection or Java array as the text of a PostgreSQL array, to be bound as a parameter. */
final class ArrayLiteral {
  /** This is PostgreSQL's own limit. */
  private static final int MAX_DIMENSIONS = 6;

  private static final Map<Class<?>, String> TYPES =
      Map.ofEntries(
          entry(Boolean.class, "bool[]"),
          entry(Byte.class, "int2[]"),
          entry(Short.class, "int2[]"),
          entry(Integer.class, "int4[]"),
          entry(Long.class, "int8[]"),
          entry(Float.class, "float4[]"),
          entry(Double.class, "float8[]"),
          entry(BigDecimal.class, "numeric[]"),
          entry(BigInteger.class, "numeric[]"),
          entry(byte[].class, "bytea[]"),
          entry(UUID.class, "uuid[]"),
          entry(LocalDate.class, "date[]"),
          entry(LocalTime.class, "time[]"),
          entry(OffsetTime.class, "timetz[]"),
          entry(LocalDateTime.class, "timestamp[]"),
          entry(OffsetDateTime.class, "timestamptz[]"),
          entry(Duration.class, "interval[]"),
          entry(Period.class, "interval[]"));

  private final StringBuilder text = new StringBuilder();
  private final Set<Class<?>> classes = new HashSet<>();
  private final DriverText driverText = new DriverText();

  ArrayLiteral(Object array) throws SQLException {
    appendArray(array, 1);
  }

  static boolean isArray(Object value) {
    return value instanceof Collection
        || (value.getClass().isArray() && !(value instanceof byte[]));
  }

  String text() {
    return text.toString();
  }

  /** Returns the array's type, or null if it is empty or holds strings and so has no type. */
  @Nullable String type() {
    if (classes.size() > 1) {
      return classes.stream().allMatch(Number.class::isAssignableFrom) ? "numeric[]" : null;
    }
    return classes.isEmpty() ? null : TYPES.get(classes.iterator().next());
  }

  private void appendArray(Object given, int dimension) throws SQLException {
    if (dimension > MAX_DIMENSIONS) {
      throw new SQLNonTransientException(
          "An array parameter can have at most " + MAX_DIMENSIONS + " dimensions.", "54000");
    }
    Object array = given instanceof Collection<?> collection ? collection.toArray() : given;
    text.append('{');
    for (int i = 0; i < Array.getLength(array); i++) {
      if (i > 0) {
        text.append(',');
      }
      Object element = Parameters.simplify(Array.get(array, i));
      if (element == null) {
        text.append("NULL");
      } else if (isArray(element)) {
        appendArray(element, dimension + 1);
      } else {
        classes.add(element.getClass());
        DriverText.appendArrayElement(text, textOf(element));
      }
    }
    text.append('}');
  }

  private String textOf(Object element) throws SQLException {
    String time = driverText.ofTime(element);
    if (time != null) {
      return time;
    } else if (element instanceof byte[] bytes) {
      return "\\x" + HexFormat.of().formatHex(bytes);
    } else if (TYPES.containsKey(element.getClass())
        || element instanceof String
        || element instanceof Date
        || element instanceof PGobject) {
      return element.toString();
    }
    throw new SQLNonTransientException(
        "An array parameter cannot hold a " + element.getClass().getName() + ".", "07006");
  }
}
