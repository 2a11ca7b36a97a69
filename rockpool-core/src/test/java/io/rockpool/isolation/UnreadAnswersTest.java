package io.rockpool.isolation;

import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.Support;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyOut;

/** An exchange may start while the driver has not read, or not written, all of the one before. */
class UnreadAnswersTest extends Neighbours {
  private static final String BURST =
      "select count(pg_notify('jobs', i || repeat('x', 500))) from generate_series(1, 40) i";
  private static final Request TENANT = sql("select current_setting('app.tenant')");

  /** A COPY is read at the borrower's pace, so the notifications are sure to follow its answer. */
  @Test
  void aTransactionMayStartWhileANotificationIsHalfRead() throws SQLException {
    Request listen =
        connection -> {
          connection.setNetworkTimeout(Runnable::run, 3000);
          String backend = sql("listen jobs", "select pg_backend_pid()").on(connection);
          PGConnection driver = connection.unwrap(PGConnection.class);
          CopyOut rows =
              driver.getCopyAPI().copyOut("copy (select generate_series(1, 2000)) to stdout");
          String state = "select state from pg_stat_activity where pid = " + backend;
          Support.eventually(() -> assertThat(observe(state)).isEqualTo("idle"));
          asSuperuser(BURST);
          asSuperuser("select pg_sleep(0.2)");
          while (rows.readFromCopy() != null) {}
          return transaction("select 'done'").on(connection) + driver.getNotifications().length;
        };
    rounds(2, List.of(target()), sql("select"), Duration.ZERO);
    assertThat(fresh(target(), listen)).isEqualTo("done40");

    assertThat(pooled(target(), listen)).isEqualTo("done40");
  }

  @Test
  void aListenerMayRunTransactionsWhileNotificationsArrive() throws Exception {
    Request work =
        connection -> {
          connection.setNetworkTimeout(Runnable::run, 3000);
          run(connection, "listen jobs");
          int done = 0;
          for (int i = 0; i < 500; i++) {
            done += Integer.parseInt(transaction("select 1").on(connection));
            connection.unwrap(PGConnection.class).getNotifications();
            run(connection, "select generate_series(1, 500)");
          }
          return "" + done;
        };
    rounds(2, List.of(target()), sql("select"), Duration.ZERO);
    AtomicBoolean stop = new AtomicBoolean();
    Future<String> sender =
        Support.inThread(
            () -> {
              while (!stop.get()) {
                asSuperuser(BURST);
                Thread.sleep(2);
              }
              return "";
            });
    try {
      assertThat(fresh(target(), work)).isEqualTo("500");
      assertThat(pooled(target(), work)).isEqualTo("500");
    } finally {
      stop.set(true);
      sender.get();
    }
  }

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

  /** The driver reads the answer to its RELEASE only with that of the next statement. */
  @ParameterizedTest
  @ValueSource(strings = {"always", "conservative"})
  void aResetMayFollowASavepointThatTheDriverReleases(String autosave) throws SQLException {
    List<String> tenants =
        rowTenants().stream()
            .map(url -> url + "&cleanupSavepoints=true&autosave=" + autosave)
            .toList();
    rounds(2, tenants, TENANT, Duration.ZERO);

    assertAnswersAsFresh(
        tenants,
        transaction(
            "set app.tenant = x", "reset app.tenant", "select current_setting('app.tenant')"));
  }

  @Test
  void aReadOnlyTransactionMayEndAfterASavepointThatTheDriverReleases() throws SQLException {
    List<String> tenants =
        rowTenants().stream()
            .map(url -> url + "&cleanupSavepoints=true&autosave=conservative")
            .toList();
    Request read =
        connection -> {
          connection.setReadOnly(true);
          return transaction("select 1", "select current_setting('app.tenant')").on(connection);
        };
    warm(tenants, read);

    assertAnswersAsFresh(tenants, read);
  }

  @SuppressWarnings("InputStreamSlowMultibyteRead") // it has to fail at an exact byte
  @ParameterizedTest
  @ValueSource(ints = {100, 20_000, 100_000})
  void aStreamThatThrowsLeavesNoHalfMessageForTheNextTenant(int readable) throws SQLException {
    outside("create table upload (owner text default current_setting('app.tenant'), body bytea)");
    rounds(2, rowTenants(), TENANT, Duration.ZERO);
    InputStream broken =
        new InputStream() {
          private int left = readable;

          @Override
          public int read() {
            if (left-- <= 0) {
              throw new UncheckedIOException(new IOException("The upload was cut short"));
            }
            return 'a';
          }
        };
    try (Connection connection = borrow(rowTenants().get(0));
        PreparedStatement insert =
            connection.prepareStatement("insert into upload (body) values (?)")) {
      insert.setBinaryStream(1, broken, readable + 300);
      insert.executeUpdate();
    } catch (SQLException | UncheckedIOException expected) {
      // The bare driver fails too.
    }

    try (Connection connection = borrow(rowTenants().get(1))) {
      connection.setNetworkTimeout(Runnable::run, 3000);
      assertThat(TENANT.on(connection)).isEqualTo("b");
    }
    assertThat(observe("select count(*) from upload")).isEqualTo("0");
  }
}
