package io.rockpool.internal.query;

import io.rockpool.internal.jdbc.BorrowedConnection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Types;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.Period;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Date;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PGobject;

/** Binds Java values to the placeholders of one statement. */
final class Parameters {
  private final BorrowedConnection connection;
  private final PreparedStatement statement;
  private final String sql;
  private @Nullable Placeholders placeholders;

  Parameters(BorrowedConnection connection, PreparedStatement statement, String sql) {
    this.connection = connection;
    this.statement = statement;
    this.sql = sql;
  }

  /** Binds the placeholder at {@code index}, counting from 0. */
  void bind(int index, @Nullable Object given) throws SQLException {
    Object value = simplify(given);
    if (value == null || value instanceof String) {
      bindText(index, (String) value, placeholders().needsType(index) ? "text" : null);
    } else if (value instanceof Duration || value instanceof Period) {
      bindText(index, value.toString(), "interval");
    } else if (ArrayLiteral.isArray(value)) {
      ArrayLiteral array = new ArrayLiteral(value);
      String type = array.type();
      if (type == null && (placeholders().needsType(index) || placeholders().isSelected(index))) {
        type = "text[]";
      }
      bindText(index, array.text(), type);
    } else {
      statement.setObject(index + 1, connection.forDriver(value));
    }
  }

  /** If the type is null, the server infers it from the SQL, as it does for a quoted literal. */
  private void bindText(int index, @Nullable String text, @Nullable String type)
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
    if (placeholders == null) {
      placeholders = new Placeholders(sql, connection.driver().hasStandardStrings());
    }
    return placeholders;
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
