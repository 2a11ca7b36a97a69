package io.rockpool.isolation;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.RepeatedTest;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyOut;

/**
 * The driver does not read the rest of a COPY that it cancels, and the cancel may come too late.
 */
class CancelledCopyTest extends Neighbours {
  private static final String WHO = "select current_setting('app.tenant')";

  /** It depends on whether the answer to the reset has arrived when the next borrower checks. */
  @RepeatedTest(20)
  void theNextTenantsGetTheirOwnAnswers() throws Exception {
    rounds(2, rowTenants(), sql(WHO), Duration.ZERO);
    try (Connection connection = borrow(rowTenants().get(0))) {
      PGConnection driver = connection.unwrap(PGConnection.class);
      CopyOut copy = driver.getCopyAPI().copyOut("copy (select generate_series(1, 3)) to stdout");
      copy.readFromCopy();
      Thread.sleep(50);
      copy.cancelCopy();
    }

    List<String> answers = new ArrayList<>();
    for (int i = 1; i <= 6; i++) {
      try {
        answers.add(pooled(rowTenants().get(i % 3), sql(WHO)));
      } catch (SQLException | RuntimeException e) {
        answers.add(e.toString());
      }
    }

    assertThat(answers).containsExactly("b", "c", "a", "b", "c", "a");
  }
}
