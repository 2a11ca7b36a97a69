package io.rockpool.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** The program that {@link StreamTest} runs in a JVM with a 64 MB heap, on a pool of one. */
final class SmallHeap {
  private static final String HUGE = "select generate_series(1, 3000000) as n";

  private SmallHeap() {}

  public static void main(String[] arguments) throws SQLException {
    CompletableFuture.delayedExecutor(140, TimeUnit.SECONDS, Runnable::run)
        .execute(SmallHeap::printThreads);
    try (PoolRegistry pools = PoolRegistry.builder().poolSize(1).build();
        Database db = pools.connect(arguments[0])) {
      stream(db);
      runOutOfMemory(db);
      runOutOfStack(db);
      db.inTransaction(tx -> tx.execute("insert into item values (2)"));
    }
  }

  /** Shows where a run hangs, shortly before the test gives up on it. */
  private static void printThreads() {
    Thread.getAllStackTraces()
        .forEach((thread, stack) -> System.out.println(thread + " " + Arrays.toString(stack)));
  }

  private static void stream(Database db) throws SQLException {
    long sum =
        db.stream(
            "select generate_series(1, 10000000) as n",
            rows -> rows.mapToLong(row -> (int) row.get("n")).sum());
    assertThat(sum).isEqualTo(50_000_005_000_000L);
    String wide = "select generate_series(1, 150), repeat('x', 1000000)";
    long count = db.inTransaction(tx -> tx.stream(wide, rows -> rows.parallel().count()));
    assertThat(count).isEqualTo(150);
  }

  private static void runOutOfMemory(Database db) throws SQLException {
    assertOutOfMemory(catchThrowable(() -> db.query(HUGE)));
    assertUsable(db);

    db.begin();
    db.execute("insert into item values (1)");
    assertOutOfMemory(catchThrowable(() -> db.query(HUGE)));
    try {
      assertUsable(db);
    } catch (SQLException e) {
      assertThat(e.getSQLState()).isEqualTo("08003");
      assertThatThrownBy(db::commit).isInstanceOf(SQLException.class);
    }
    db.rollback();
    assertUsable(db);
  }

  /** The driver catches the error if it strikes while a value is read. */
  private static void assertOutOfMemory(Throwable thrown) {
    assertThat(thrown instanceof SQLException ? thrown.getCause() : thrown)
        .isInstanceOf(OutOfMemoryError.class);
  }

  /**
   * Each recursion overflows inside a query, and each at another place. The transaction around it
   * keeps the pool's own borrow and return out of the recursion.
   */
  private static void runOutOfStack(Database db) throws SQLException {
    List<ThrowingCallable> calls =
        List.of(() -> db.query("select ?", "a"), () -> db.stream("select 1", Stream::count));
    for (ThrowingCallable call : calls) {
      for (int frames : new int[] {11, 29, 47}) {
        db.begin();
        db.execute("insert into item values (1)");
        assertThatThrownBy(() -> recurse(call, frames, 0)).isInstanceOf(StackOverflowError.class);
        db.rollback();
        assertUsable(db);
      }
    }
  }

  @SuppressWarnings("InfiniteRecursion")
  private static void recurse(ThrowingCallable call, int frames, int depth) throws Throwable {
    if (depth % frames == 0) {
      call.call();
    }
    recurse(call, frames, depth + 1);
  }

  private static void assertUsable(Database db) throws SQLException {
    assertThat(db.query("select 7 as seven")).containsExactly(Map.of("seven", 7));
  }
}
