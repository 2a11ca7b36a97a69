package io.rockpool.internal.pgjdbc;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import java.util.Properties;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EchoesTest {
  @ParameterizedTest
  @CsvSource({"the server is gone, false", "it said hunter2, true"})
  void anErrorThatIsChainedToItsOwnCauseIsSearchedOnce(String message, boolean found) {
    Properties login = new Properties();
    login.setProperty("password", "hunter2");
    SQLException first = new SQLException("terminated");
    first.setNextException(new SQLException("broken", first));
    first.addSuppressed(new SQLException(message));

    assertThat(new Echoes(login).areIn(first)).isEqualTo(found);
  }
}
