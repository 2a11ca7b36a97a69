package io.rockpool.internal.target;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * A Jazzer target; docs/internals/tests.md has the command. {@link RandomStringsTest} runs the same
 * check on seeded input in every build.
 */
public final class ConnectionStringFuzzer {
  private static final List<String> STARTS =
      List.of("", "postgres://", "jdbc:postgresql://", "host=");
  private static final Policy POLICY =
      new Policy(List.of("*.example.com", "192.0.2.0/24"), List.of(), false, Set.of(), false);

  private ConnectionStringFuzzer() {}

  public static void fuzzerTestOneInput(FuzzedDataProvider data) {
    check(data.pickValue(STARTS) + new String(data.consumeRemainingAsBytes(), UTF_8));
  }

  /**
   * A string either fails with one of our two states, or has a one-line label and a meaning that
   * survives being written out again. Returns the failure's message, or the empty string.
   */
  static String check(String input) {
    Access access;
    try {
      access = Access.parse(input);
    } catch (SQLException e) {
      require("22023".equals(e.getSQLState()) && e.getCause() == null, e);
      return e.getMessage();
    }
    require(access.toString().chars().noneMatch(Character::isISOControl), access);
    try {
      String rewritten = keywords(access);
      if (Text.wireLength(rewritten) <= Parser.MAX_BYTES) {
        Access again = Access.parse(rewritten);
        require(again.target().label("").equals(access.target().label("")), rewritten);
        require(Objects.equals(again.password(), access.password()), rewritten);
      }
      POLICY.check(access.target());
      return "";
    } catch (SQLException e) {
      require("08004".equals(e.getSQLState()), e);
      return e.getMessage();
    }
  }

  private static String keywords(Access access) throws SQLException {
    Target target = access.target();
    return RandomStringsTest.keywords(
        target.hosts(),
        Map.of(
            "dbname", target.database().equals(target.user()) ? "" : target.database(),
            "user", target.user(),
            "password", Objects.requireNonNullElse(access.password(), "")));
  }

  private static void require(boolean condition, Object detail) {
    if (!condition) {
      throw new AssertionError(detail);
    }
  }
}
