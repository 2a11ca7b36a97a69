package io.rockpool.internal.sql;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import java.sql.SQLException;
import org.postgresql.core.NativeQuery;
import org.postgresql.core.Parser;

/**
 * A Jazzer target. The classifier never throws, never lets a text swallow a statement that follows
 * it, and calls a text harmless only if each statement that the driver makes of it is.
 */
public final class ClassifierFuzzer {
  private ClassifierFuzzer() {}

  public static void fuzzerTestOneInput(FuzzedDataProvider data) throws SQLException {
    String start =
        data.consumeBoolean() ? new Statements(n -> data.consumeInt(0, n - 1)).next() : "";
    String sql = start + data.consumeRemainingAsString();

    if (isHarmless(sql + "\n;set role admin")) {
      throw new AssertionError("Swallows the next statement: " + sql);
    }
    if (isHarmless(sql)) {
      for (NativeQuery sent : Parser.parseJdbcSql(sql, true, false, true, false, true)) {
        // The driver has turned ?? into the operator ?, which we would read as a parameter.
        if (!sql.contains("??") && !isHarmless(sent.nativeSql)) {
          throw new AssertionError("The driver splits it elsewhere: " + sql);
        }
      }
    }
  }

  private static boolean isHarmless(String sql) {
    return Effect.of(Classifier.judge(sql)) == Effect.NONE;
  }
}
