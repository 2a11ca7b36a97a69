package io.rockpool;

import static org.awaitility.Awaitility.await;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.awaitility.core.ThrowingRunnable;

/** What many tests of the registry do. */
public final class Support {
  private Support() {}

  /** One request: connect, query, close. Returns the backend that served it. */
  public static int request(PoolRegistry pools, String url) throws SQLException {
    try (Database db = pools.connect(url)) {
      return pid(db);
    }
  }

  public static int pid(Database db) throws SQLException {
    return (Integer) db.queryOne("select pg_backend_pid() as pid").orElseThrow().get("pid");
  }

  public static int pid(Connection connection) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery("select pg_backend_pid()")) {
      row.next();
      return row.getInt(1);
    }
  }

  /** Makes {@code me()}, which keeps its first caller's setting in a prepared statement. */
  public static String preparesOnce(String setting) {
    return """
        create function me() returns text language plpgsql as $$ declare tenant text; begin
          if not exists (select from pg_prepared_statements where name = 'me') then
            execute format('prepare me as select %%L', current_setting('%s'));
          end if;
          execute 'execute me' into tenant;
          return tenant;
        end $$"""
        .formatted(setting);
  }

  /** Runs the task on a thread of its own. */
  public static <T> Future<T> inThread(Callable<T> task) {
    FutureTask<T> future = new FutureTask<>(task);
    Thread thread = new Thread(future, "test-caller");
    thread.setDaemon(true);
    thread.start();
    return future;
  }

  /** One thread's share of the work. */
  public interface Worker {
    void run(int thread) throws Exception;
  }

  /** Runs the worker on this many threads, waits for all, and fails if any did. */
  public static void inThreads(int threads, Worker worker) throws Exception {
    List<Future<Integer>> running = new ArrayList<>();
    for (int i = 0; i < threads; i++) {
      int thread = i;
      running.add(
          inThread(
              () -> {
                worker.run(thread);
                return thread;
              }));
    }
    for (Future<Integer> future : running) {
      future.get(120, TimeUnit.SECONDS);
    }
  }

  /** Waits for what another thread or the server is about to do. */
  public static void eventually(ThrowingRunnable assertion) {
    await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(5))
        .atMost(Duration.ofSeconds(20))
        .untilAsserted(assertion);
  }
}
