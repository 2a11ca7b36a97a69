package io.rockpool.internal.pgjdbc;

import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.WeakHashMap;
import org.postgresql.core.TypeInfo;
import org.postgresql.jdbc.PgConnection;

/**
 * Looks through domains in arrays and parameters, where the server does not report the base type.
 */
public final class Domains {
  private static final String ARRAY_OF_BASE =
      """
      select base.typarray from pg_catalog.pg_type domain, pg_catalog.pg_type base
      where domain.oid operator(pg_catalog.=) ?::pg_catalog.oid
        and base.oid operator(pg_catalog.=) domain.typbasetype
      """;

  private static final String IN_ARRAY_CATEGORY =
      """
      select 1 from pg_catalog.pg_type
      where oid operator(pg_catalog.=) ?::pg_catalog.oid and typcategory operator(pg_catalog.=) 'A'
      """;

  /**
   * Each connection has its own inner map, which only its current borrower uses. The base of a
   * domain never changes, so no entry goes stale.
   */
  private static final Map<PgConnection, Map<Integer, Integer>> KNOWN =
      Collections.synchronizedMap(new WeakHashMap<>());

  private Domains() {}

  /** True if the type is an array, or a domain over one. */
  public static boolean isArray(DriverConnection driver, int type) throws SQLException {
    int kind = driver.raw.getTypeInfo().getSQLType(type);
    return kind == Types.ARRAY
        || (kind == Types.DISTINCT && lookUp(driver.raw, IN_ARRAY_CATEGORY, type) != 0);
  }

  /** Returns the array of the base type for an array of a domain, and otherwise the same type. */
  static int plainArrayType(PgConnection connection, int arrayType) throws SQLException {
    TypeInfo types = connection.getTypeInfo();
    int element = types.getPGArrayElement(arrayType);
    if (types.getSQLType(element) != Types.DISTINCT) {
      return arrayType;
    }
    Map<Integer, Integer> known = KNOWN.computeIfAbsent(connection, unused -> new HashMap<>());
    Integer plain = known.get(arrayType);
    if (plain == null) {
      int ofBase = lookUp(connection, ARRAY_OF_BASE, element);
      // A base type that is itself an array has no array type; such elements stay text.
      plain = ofBase == 0 ? arrayType : plainArrayType(connection, ofBase);
      known.put(arrayType, plain);
    }
    return plain;
  }

  /** Returns the number that the query finds for the type, or 0. */
  private static int lookUp(PgConnection connection, String sql, int type) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      statement.setLong(1, Integer.toUnsignedLong(type));
      try (ResultSet row = statement.executeQuery()) {
        return row.next() ? (int) row.getLong(1) : 0;
      }
    }
  }
}
