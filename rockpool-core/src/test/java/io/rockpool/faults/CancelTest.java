package io.rockpool.faults;

import static io.rockpool.Support.eventually;
import static io.rockpool.Support.inThread;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.Database;
import io.rockpool.Registries;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.Tenant;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class CancelTest {
  private static final PostgresServer server = PostgresServer.shared();

  @RegisterExtension final Registries registries = new Registries();

  /** A cancel that hit the BEGIN would make the insert behind it commit by itself. */
  @Test
  void noCancelIsSentWhileABeginIsOnItsWay() throws Exception {
    Tenant tenant = server.newTenant();
    try (Relay relay = Relay.to(server)) {
      Database db = registries.build().connect(tenant.via(relay).url());
      db.execute("create table item (id int)");
      relay.freeze();
      Future<Integer> work =
          inThread(() -> db.inTransaction(tx -> tx.execute("insert into item values (1)")));
      eventually(() -> assertThat(isACallerReading()).isTrue());

      db.close();
      relay.thaw();

      assertThatThrownBy(work::get).hasCauseInstanceOf(SQLException.class);
      assertThat(relay.accepted()).as("connections, a cancel being one").isEqualTo(1);
      eventually(() -> assertThat(server.sessions(tenant)).isZero());
      assertThat(server.value(Long.class, "select count(*) from " + tenant.user() + ".item"))
          .isZero();
    }
  }

  private static boolean isACallerReading() {
    return Thread.getAllStackTraces().entrySet().stream()
        .filter(thread -> thread.getKey().getName().equals("test-caller"))
        .flatMap(thread -> Arrays.stream(thread.getValue()))
        .anyMatch(frame -> frame.getMethodName().equals("processResults"));
  }
}
