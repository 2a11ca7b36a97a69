package io.rockpool.internal.pgjdbc;

import java.sql.Timestamp;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.util.TimeZone;
import org.jspecify.annotations.Nullable;
import org.postgresql.jdbc.PgArray;
import org.postgresql.jdbc.TimestampUtils;

/** Formats values as the driver does. An instance is not thread-safe. */
public final class DriverText {
  private @Nullable TimestampUtils times;

  public static void appendArrayElement(StringBuilder text, String element) {
    PgArray.escapeArrayElement(text, element);
  }

  /** Returns the text of a date or a time, and null for any other value. */
  public @Nullable String ofTime(Object value) {
    if (value instanceof LocalDate date) {
      return times().toString(date);
    } else if (value instanceof LocalTime time) {
      return times().toString(time);
    } else if (value instanceof OffsetTime time) {
      return times().toString(time);
    } else if (value instanceof LocalDateTime timestamp) {
      return times().toString(timestamp);
    } else if (value instanceof OffsetDateTime timestamp) {
      return times().toString(timestamp);
    }
    return value instanceof Timestamp timestamp ? times().toString(null, timestamp) : null;
  }

  private TimestampUtils times() {
    if (times == null) {
      times = new TimestampUtils(false, TimeZone::getDefault);
    }
    return times;
  }
}
