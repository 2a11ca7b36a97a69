package io.rockpool.isolation;

import static io.rockpool.Support.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.SessionReset;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyOut;

/**
 * The driver does not read the rest of a COPY that it cancels, and the cancel may come too late.
 */
class CancelledCopyTest extends Neighbours {
  private static final Request WHO = sql("select current_setting('app.tenant')");
  private static final String BACKEND = "select pg_backend_pid()";

  @ParameterizedTest
  @CsvSource({
    "app.tenant=@, AUTO",
    "app.tenant=@, NEVER",
    "app.tenant=a, AUTO",
    "app.tenant=a, NEVER"
  })
  void noLaterBorrowerGetsAnothersAnswer(String setting, SessionReset mode) throws Exception {
    pools = registries.build(builder -> builder.maxConnections(1).sessionReset(mode));
    List<String> tenants = targets(setting);
    rounds(2, tenants, WHO, Duration.ZERO);
    String state;
    try (Connection connection = borrow(tenants.get(0))) {
      state = "select state from pg_stat_activity where pid = " + run(connection, BACKEND);
      PGConnection driver = connection.unwrap(PGConnection.class);
      CopyOut copy = driver.getCopyAPI().copyOut("copy (select generate_series(1, 3)) to stdout");
      copy.readFromCopy();
      eventually(() -> assertThat(observe(state)).isEqualTo("idle"));
      copy.cancelCopy();
    }

    eventually(() -> assertThat(observe(state)).as("the backend that is out of step").isEmpty());
    assertAnswersAsFresh(tenants, WHO);
  }
}
