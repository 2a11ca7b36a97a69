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

/** Finds the base type of an array of domains. The server does that only for a single value. */
final class Domains {
  private static final String ARRAY_OF_BASE =
      """
      select base.typarray from pg_catalog.pg_type domain, pg_catalog.pg_type base
      where domain.oid operator(pg_catalog.=) ?::pg_catalog.oid
        and base.oid operator(pg_catalog.=) domain.typbasetype
      """;

  /** Each connection has its own inner map, which only its current borrower uses. */
  private static final Map<PgConnection, Map<Integer, Integer>> KNOWN =
      Collections.synchronizedMap(new WeakHashMap<>());

  private Domains() {}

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
      int ofBase = arrayOfBase(connection, element);
      // A base type that is itself an array has no array type; such elements stay text.
      plain = ofBase == 0 ? arrayType : plainArrayType(connection, ofBase);
      known.put(arrayType, plain);
    }
    return plain;
  }

  private static int arrayOfBase(PgConnection connection, int domain) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(ARRAY_OF_BASE)) {
      statement.setLong(1, Integer.toUnsignedLong(domain));
      try (ResultSet row = statement.executeQuery()) {
        return row.next() ? (int) row.getLong(1) : 0;
      }
    }
  }
}
