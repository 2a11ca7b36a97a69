package io.rockpool.isolation;

import static io.rockpool.Support.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.Seams;
import io.rockpool.testkit.Relay;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A commit that nobody waited for reaches the server with no help from the housekeeper. */
class CommitTimerTest extends Neighbours {
  private static final String LOCKS =
      "select count(*) from pg_locks where relation = 'item'::regclass";

  private final CompletableFuture<Void> housekeeperStopped = new CompletableFuture<>();
  private final CompletableFuture<Void> testOver = new CompletableFuture<>();

  @ParameterizedTest
  @ValueSource(strings = {"", "&autosave=conservative", "&preferQueryMode=simple"})
  void aReadOnlyTransactionsLocksGoWithNoFurtherCall(String parameters) throws SQLException {
    outside("create table item ()");
    pools =
        registries.build(
            it -> Seams.clock(it, this::stopTheHousekeeper).trustedParameters("preferQueryMode"));
    try (Relay relay = Relay.to(SERVER)) {
      String url = LOGIN.via(relay).jdbcUrl() + "&socketTimeout=10" + parameters;
      for (int i = 0; i < WARM; i++) {
        pooled(url, sql("table item"));
      }
      eventually(() -> assertThat(housekeeperStopped).isDone());

      try (Connection connection = borrow(url)) {
        connection.setReadOnly(true);
        connection.setAutoCommit(false);
        for (int i = 0; i < 3; i++) {
          run(connection, "table item");
          relay.freeze();
          connection.commit();
          assertThat(observe(LOCKS)).as("the commit has not waited").isEqualTo("1");
          relay.thaw();

          eventually(() -> assertThat(observe(LOCKS)).isEqualTo("0"));
        }
      }
    } finally {
      testOver.complete(null);
    }
  }

  /** A clock that keeps the housekeeper, which would send the commit too, from its next round. */
  private long stopTheHousekeeper() {
    // At that step it does not hold the pools' lock, which a borrower may need.
    if (StackWalker.getInstance()
        .walk(
            frames ->
                frames
                    .limit(4)
                    .anyMatch(frame -> frame.getMethodName().equals("closeLostSlots")))) {
      housekeeperStopped.complete(null);
      testOver.join();
    }
    return System.nanoTime();
  }
}
