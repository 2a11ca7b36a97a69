package io.rockpool.internal.target;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import org.junit.jupiter.api.function.Executable;

/** Assertions on the two ways to turn a string down. Each returns the message. */
final class Refusals {
  private Refusals() {}

  static String malformed(String input) {
    return message("22023", () -> Access.parse(input));
  }

  static String refused(Executable action) {
    return message("08004", action);
  }

  private static String message(String state, Executable action) {
    SQLException e = assertThrows(SQLNonTransientConnectionException.class, action);
    assertThat(e.getSQLState()).isEqualTo(state);
    assertThat(e.getCause()).isNull();
    assertThat(e.getMessage())
        .doesNotContainIgnoringCase("Kvq7")
        .doesNotContainIgnoringCase("Zorb");
    return e.getMessage();
  }
}
