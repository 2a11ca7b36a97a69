package io.rockpool.internal.pgjdbc;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.sql.Array;
import java.sql.ResultSet;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.sql.Types;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.TimeZone;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.Field;
import org.postgresql.core.Oid;
import org.postgresql.jdbc.PgArray;
import org.postgresql.jdbc.PgResultSet;
import org.postgresql.jdbc.PgResultSetMetaData;
import org.postgresql.jdbc.TimestampUtils;

/**
 * Reads one column of a result into values with no tie to the connection. A value is the same
 * whether the driver received it as text or, as it does from a statement's sixth run, in binary.
 *
 * <p>It decides by type OID, because the driver's metadata runs a catalog query to name a type.
 */
public final class ColumnReader {
  private final DriverConnection driver;
  private final PgResultSet result;
  private final int position;
  private final int oid;
  private final boolean binary;

  public ColumnReader(DriverConnection driver, ResultSet result, int position) throws SQLException {
    this.driver = driver;
    this.result = (PgResultSet) result;
    this.position = position;
    oid = this.result.getColumnOID(position);
    binary =
        ((PgResultSetMetaData) result.getMetaData()).getFormat(position) == Field.BINARY_FORMAT;
  }

  public String label() throws SQLException {
    return result.getMetaData().getColumnLabel(position);
  }

  /**
   * Returns the name in {@code pg_type}. For a type that is not built in, it may ask the server.
   */
  public String typeName() throws SQLException {
    return String.valueOf(driver.raw.getTypeInfo().getPGType(oid));
  }

  /** The value in the current row. */
  public @Nullable Object read() throws SQLException {
    return switch (oid) {
      case Oid.TEXT, Oid.VARCHAR, Oid.BPCHAR, Oid.JSON, Oid.JSONB -> result.getString(position);
      case Oid.BOOL, Oid.INT2, Oid.INT4, Oid.INT8, Oid.FLOAT4, Oid.FLOAT8, Oid.NUMERIC, Oid.UUID ->
          result.getObject(position);
      case Oid.BYTEA -> result.getBytes(position);
      case Oid.DATE -> dated(LocalDate.class);
      case Oid.TIME -> result.getObject(position, LocalTime.class);
      case Oid.TIMESTAMP -> dated(LocalDateTime.class);
      case Oid.TIMESTAMPTZ -> dated(OffsetDateTime.class);
      case Oid.TIMETZ -> timeWithZone();
      case Oid.OID -> binary ? binaryOid() : result.getObject(position);
      // The driver formats binary values of these types itself, so it must format text ones too.
      case Oid.POINT, Oid.BOX -> Objects.toString(result.getObject(position), null);
      default -> arrayOrText();
    };
  }

  private @Nullable Object dated(Class<?> type) throws SQLException {
    try {
      return result.getObject(position, type);
    } catch (DateTimeException e) {
      // The driver cannot parse a leap day before the common era, so parse the day before it.
      String text = result.getString(position);
      if (!text.contains("-02-29")) {
        throw new SQLDataException("The driver cannot read this date.", "22008", e);
      }
      byte[] eve = text.replace("-02-29", "-02-28").getBytes(StandardCharsets.UTF_8);
      TimestampUtils times = new TimestampUtils(false, TimeZone::getDefault);
      return switch (oid) {
        case Oid.DATE -> times.toLocalDate(eve).plusDays(1);
        case Oid.TIMESTAMP -> times.toLocalDateTime(eve).plusDays(1);
        default -> times.toOffsetDateTime(eve).plusDays(1).withOffsetSameInstant(ZoneOffset.UTC);
      };
    }
  }

  /** The driver loses the zone of 24:00 as text, and fails on it in binary. */
  private @Nullable OffsetTime timeWithZone() throws SQLException {
    String midnight = "24:00:00";
    if (binary) {
      byte[] bytes = result.getBytes(position);
      if (bytes != null && ByteBuffer.wrap(bytes).getLong() == TimeUnit.DAYS.toMicros(1)) {
        int secondsWest = ByteBuffer.wrap(bytes).getInt(Long.BYTES);
        return LocalTime.MAX.atOffset(ZoneOffset.ofTotalSeconds(-secondsWest));
      }
    } else {
      String text = result.getString(position);
      if (text != null && text.startsWith(midnight)) {
        return LocalTime.MAX.atOffset(ZoneOffset.of(text.substring(midnight.length())));
      }
    }
    return result.getObject(position, OffsetTime.class);
  }

  private @Nullable Long binaryOid() throws SQLException {
    byte[] bytes = result.getBytes(position);
    return bytes == null ? null : Integer.toUnsignedLong(ByteBuffer.wrap(bytes).getInt());
  }

  private @Nullable Object arrayOrText() throws SQLException {
    if (binary) {
      return isArray() ? elements(result.getArray(position)) : result.getString(position);
    }
    String text = result.getString(position);
    // Checking the first character spares most types the catalog query that isArray may run.
    if (text != null && (text.startsWith("{") || text.startsWith("[")) && isArray()) {
      return elements(new PgArray(driver.raw, Domains.plainArrayType(driver.raw, oid), text));
    }
    return text;
  }

  private boolean isArray() throws SQLException {
    return driver.raw.getTypeInfo().getSQLType(oid) == Types.ARRAY;
  }

  /** As a result set, an array has its elements in column 2, which are read like any column. */
  private @Nullable List<@Nullable Object> elements(@Nullable Array array) throws SQLException {
    if (array == null) {
      return null;
    }
    List<@Nullable Object> values = new ArrayList<>();
    try (ResultSet elements = array.getResultSet()) {
      ColumnReader element = new ColumnReader(driver, elements, 2);
      while (elements.next()) {
        values.add(element.read());
      }
    }
    return Collections.unmodifiableList(values);
  }
}
