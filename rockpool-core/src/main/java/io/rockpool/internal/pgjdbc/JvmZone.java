package io.rockpool.internal.pgjdbc;

import java.sql.SQLException;
import java.util.List;
import java.util.TimeZone;
import java.util.stream.Stream;

/**
 * Other names for the JVM's time zone, to try in turn during one login. pgjdbc sends the name that
 * the JVM has, and many servers lack the old ones, such as {@code Asia/Calcutta}.
 */
final class JvmZone {
  private final boolean isSent;
  private int tried;

  /** {@code isSent} is false if the login asks for a zone of its own. */
  JvmZone(boolean isSent) {
    this.isSent = isSent;
  }

  /** Whether the server refused the zone's name, and there is another to try. */
  boolean hasOtherName(SQLException failure) {
    return isSent
        && "22023".equals(failure.getSQLState())
        && String.valueOf(failure.getMessage()).contains("TimeZone")
        && tried < otherNames().size();
  }

  String nextName() {
    return otherNames().get(tried++);
  }

  /** These have the same offsets throughout history, so no value reads differently. */
  private static List<String> otherNames() {
    TimeZone own = TimeZone.getDefault();
    return Stream.of(TimeZone.getAvailableIDs(own.getRawOffset()))
        .filter(id -> id.contains("/") && !id.equals(own.getID()))
        .filter(id -> TimeZone.getTimeZone(id).hasSameRules(own))
        .toList();
  }
}
