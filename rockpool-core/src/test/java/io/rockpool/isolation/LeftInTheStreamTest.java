package io.rockpool.isolation;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.postgresql.PGConnection;

/** What the server has sent and the driver has not read disturbs no later call. */
class LeftInTheStreamTest extends Neighbours {
  @Test
  void aTransactionMayStartBehindManyNotifications() throws SQLException {
    Request listen =
        connection -> {
          connection.setNetworkTimeout(Runnable::run, 3000);
          run(connection, "listen jobs");
          asSuperuser(
              "select count(pg_notify('jobs', i || repeat('x', 1000))) from generate_series(1, 300) i");
          asSuperuser("select pg_sleep(0.2)");
          return transaction("select 'done'").on(connection)
              + connection.unwrap(PGConnection.class).getNotifications().length;
        };
    rounds(2, List.of(target()), sql("select"), Duration.ZERO);
    assertThat(fresh(target(), listen)).isEqualTo("done300");

    assertThat(pooled(target(), listen)).isEqualTo("done300");
  }
}
