package io.rockpool.internal.jdbc;

import java.sql.Array;
import java.sql.SQLException;
import java.sql.SQLNonTransientException;
import java.sql.Wrapper;
import java.util.Set;

/**
 * A borrower's array. Frameworks hand arrays to code that reads them after the connection has gone
 * back, so whatever needs no server keeps working then. It is a {@link Wrapper}, which JDBC does
 * not ask of an array, so that the driver's own can be reached.
 */
final class BorrowedArray extends ForwardingArray implements Wrapper {
  /** The element types that the driver decodes with no catalog query. */
  private static final Set<String> BUILT_IN =
      Set.of(
          ("bool int2 int4 int8 oid float4 float8 numeric text varchar bpchar name bytea uuid json"
                  + " jsonb date time timetz timestamp timestamptz")
              .split(" "));

  private final Array raw;
  private final String baseTypeName;
  private final int baseType;

  /**
   * Looks the element type up now, inside a counted call, so that binding this later needs no
   * query.
   */
  BorrowedArray(BorrowedConnection connection, Array raw) throws SQLException {
    super(connection, raw);
    this.raw = raw;
    baseTypeName = raw.getBaseTypeName();
    baseType = raw.getBaseType();
  }

  Array raw() {
    return raw;
  }

  @Override
  public String getBaseTypeName() {
    return baseTypeName;
  }

  @Override
  public int getBaseType() {
    return baseType;
  }

  @Override
  public Object getArray() throws SQLException {
    return BUILT_IN.contains(baseTypeName) ? raw.getArray() : super.getArray();
  }

  @Override
  public boolean isWrapperFor(Class<?> type) {
    return type.isInstance(this) || type.isInstance(raw);
  }

  @Override
  public <T> T unwrap(Class<T> type) throws SQLException {
    if (!isWrapperFor(type)) {
      throw new SQLNonTransientException("This array is no " + type.getName(), "0A000");
    }
    return expose(type, () -> type.cast(raw));
  }

  /** The array's literal, which is how the driver binds an array that is not its own. */
  @Override
  public String toString() {
    return String.valueOf(raw.toString());
  }
}
