package io.rockpool.internal.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Reader;
import java.io.StringReader;
import java.sql.Array;
import java.sql.Blob;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLXML;
import java.sql.Statement;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.postgresql.PGConnection;
import org.postgresql.jdbc.PgStatement;

class ConnectionsTest extends OnOneConnection {
  private static final String PID = "select pg_backend_pid()";

  @Test
  void onlyUnwrapReachesTheDriversConnection() throws Exception {
    db.execute(
        """
        create function opened() returns refcursor language plpgsql
        as 'declare c refcursor; begin open c for select 42; return c; end'
        """);
    try (Connection connection = db.getConnection()) {
      connection.setAutoCommit(false);
      CallableStatement call = connection.prepareCall("{? = call opened()}");
      call.registerOutParameter(1, Types.REF_CURSOR);
      call.execute();
      Statement insert = connection.createStatement();
      insert.executeUpdate("insert into item values (1)", Statement.RETURN_GENERATED_KEYS);
      ResultSet row = firstRow(connection, "select array[[1]] as a, opened() as c");
      ResultSet outer = row.getArray(1).getResultSet();
      outer.next();
      for (Object result :
          List.of(
              row,
              row.getObject("c"),
              ((Array) row.getObject("a")).getResultSet(),
              row.getObject(1, Array.class).getResultSet(),
              outer.getArray(2).getResultSet(),
              connection.createArrayOf("text", new String[0]).getResultSet(),
              call.getObject(1),
              call.getObject(1, ResultSet.class),
              insert.getGeneratedKeys(),
              connection.getMetaData().getTables(null, null, "item", null),
              connection.getMetaData().getTableTypes())) {
        assertThat(((ResultSet) result).getStatement().getConnection()).isSameAs(connection);
      }
      assertThat(row.getStatement().getResultSet()).isSameAs(row);
      assertThat(connection.getMetaData().getConnection()).isSameAs(connection);
      assertThat(connection.unwrap(Connection.class)).isSameAs(connection);
      assertThat(connection).isNotInstanceOf(PGConnection.class);
      assertThat(connection.isWrapperFor(PGConnection.class)).isTrue();
      PGConnection driver = connection.unwrap(PGConnection.class);
      assertThat(driver.getCopyAPI().copyIn("copy item from stdin", new StringReader("2"))).isOne();
    }
  }

  @Test
  void closingUndoesStatementsWorkAndAttributes() throws SQLException {
    Object pid = value(PID);
    Statement left;
    try (Connection connection = db.getConnection()) {
      left = connection.createStatement().unwrap(PgStatement.class);
      left.execute("begin; insert into item values (1)");
    }
    assertThat(left.isClosed()).isTrue();
    assertThat(sessionsWhere("state = 'idle'")).isOne();
    assertThat(committedItems()).isZero();

    List<Object> fresh;
    try (Connection connection = db.getConnection()) {
      fresh = attributes(connection);
    }
    for (Change change :
        List.<Change>of(
            c -> c.setAutoCommit(false),
            c -> c.setReadOnly(true),
            c -> c.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE),
            c -> c.setSchema("pg_catalog"),
            c -> c.setHoldability(ResultSet.HOLD_CURSORS_OVER_COMMIT),
            c -> c.setNetworkTimeout(Runnable::run, 54_321),
            c -> c.getTypeMap().put("item", String.class),
            c -> c.setClientInfo("ApplicationName", "mine"))) {
      try (Connection connection = db.getConnection()) {
        change.apply(connection);
        assertThat(attributes(connection)).isNotEqualTo(fresh);
      }
      try (Connection connection = db.getConnection()) {
        assertThat(attributes(connection)).isEqualTo(fresh);
      }
    }
    assertThat(value(PID)).isEqualTo(pid);
  }

  private interface Change {
    void apply(Connection connection) throws SQLException;
  }

  private static List<Object> attributes(Connection c) throws SQLException {
    return List.of(
        c.getAutoCommit(),
        c.isReadOnly(),
        c.getTransactionIsolation(),
        c.getSchema(),
        c.getHoldability(),
        c.getNetworkTimeout(),
        c.getTypeMap().toString(),
        c.getClientInfo());
  }

  @Test
  void closingTheHandleReturnsWhatItHasOut() throws SQLException {
    Object pid = value(PID);
    Connection connection = db.getConnection();
    run(connection, "begin; insert into item values (1)");
    db.close();
    assertThat(connection.isClosed()).isTrue();
    db = pools.connect(tenant.url());
    try (Connection next = db.getConnection()) {
      connection.close();
      assertThat(value(next, PID)).isEqualTo(pid);
      assertThat(value(next, "select count(*) from item")).isEqualTo(0L);
    }
  }

  @Test
  void staleCancelAndAbortSpareTheNextBorrower() throws Exception {
    Connection stale = db.getConnection();
    Statement statement = stale.createStatement();
    Object pid = value(stale, PID);
    stale.close();
    try (Connection next = db.getConnection();
        Statement sleeper = next.createStatement()) {
      Future<Boolean> sleep = inAnotherThread(() -> sleeper.execute("select pg_sleep(600)"));
      awaitSleeping(1);
      assertFails("08003", statement::cancel);
      statement.close();
      stale.abort(Runnable::run);
      stale.close();
      assertThat(sessionsWhere("wait_event = 'PgSleep'")).isOne();
      sleeper.cancel();
      assertThatThrownBy(sleep::get).cause().hasFieldOrPropertyWithValue("SQLState", "57014");
      assertThat(value(next, PID)).isEqualTo(pid);
    }
  }

  @Test
  void closingDuringACursorsFetchDiscardsTheConnection() throws SQLException {
    Connection connection = db.getConnection();
    Object pid = value(connection, PID);
    connection.setAutoCommit(false);
    Statement statement = connection.createStatement();
    statement.setFetchSize(1);
    ResultSet rows = statement.executeQuery("select pg_sleep(n) from unnest(array[0, 600]) n");
    rows.next();
    Future<Boolean> fetch = inAnotherThread(rows::next);
    awaitSleeping(1);
    connection.close();
    assertThatThrownBy(fetch::get).hasCauseInstanceOf(SQLException.class);
    awaitSleeping(0);
    assertThat(value(PID)).isNotEqualTo(pid);
  }

  @Test
  void abortDiscardsTheConnectionWhateverTheExecutorDoes() throws SQLException {
    Connection connection = db.getConnection();
    Object pid = value(connection, PID);
    List<Runnable> queue = new ArrayList<>();
    connection.abort(queue::add);
    assertThat(connection.isClosed()).isTrue();
    queue.forEach(Runnable::run);

    connection = db.getConnection();
    Object second = value(connection, PID);
    connection.abort(
        task -> {
          throw new RejectedExecutionException();
        });
    assertThat(List.of(pid, second, value(PID))).doesNotHaveDuplicates();
  }

  @Test
  void aMessageCutShortByAnUncheckedExceptionNeverReachesTheNextBorrower() throws SQLException {
    InputStream broken =
        new ByteArrayInputStream(new byte[0]) {
          @Override
          public synchronized int read(byte[] bytes, int offset, int length) {
            throw new IllegalStateException("upload failed");
          }
        };
    try (Connection connection = db.getConnection();
        PreparedStatement statement = connection.prepareStatement("select ?")) {
      statement.setBinaryStream(1, broken, 100);
      assertThatThrownBy(statement::execute).hasMessage("upload failed");
    }
    assertThat(value("select 1")).isEqualTo(1);
  }

  @Test
  void arraysAndXmlBindBackAndOutliveTheConnection() throws SQLException {
    db.execute("create type mood as enum ('ok')");
    Array binary;
    Array moods;
    SQLXML xml;
    try (Connection connection = db.getConnection()) {
      binary = connection.createArrayOf("bytea", new byte[][] {{1, 2}});
      ResultSet row = firstRow(connection, "select '{ok}'::mood[], '<a/>'::xml");
      moods = row.getArray(1);
      xml = row.getSQLXML(2);
    }
    assertThat(binary.getArray()).isEqualTo(new byte[][] {{1, 2}});
    assertFails("08003", moods::getArray);
    try (Connection connection = db.getConnection();
        PreparedStatement statement = connection.prepareStatement("select concat(?, ?, ?, ?)")) {
      statement.setArray(1, binary);
      statement.setObject(2, binary);
      statement.setObject(3, moods, Types.ARRAY);
      statement.setSQLXML(4, xml);
      ResultSet row = statement.executeQuery();
      row.next();
      assertThat(row.getString(1)).isEqualTo("{\"\\\\x0102\"}".repeat(2) + "{ok}<a/>");
      assertThat(statement.toString() + row + connection).doesNotContain("<a/>", tenant.password());
    }
  }

  @Test
  void largeObjectsWorkAndTheirStreamsGoStale() throws Exception {
    Connection connection = db.getConnection();
    connection.setAutoCommit(false);
    ResultSet row = firstRow(connection, "select lo_from_bytea(0, 'kelp')::int8");
    Blob blob = row.getObject(1, Blob.class);
    try (OutputStream out = blob.setBinaryStream(5)) {
      out.write(" bed".getBytes(UTF_8));
    }
    PreparedStatement copy = connection.prepareStatement("select ?");
    copy.setBlob(1, blob);
    ResultSet copied = copy.executeQuery();
    copied.next();
    assertThat(copied.getBlob(1).getBinaryStream()).hasContent("kelp bed");

    InputStream in = blob.getBinaryStream();
    OutputStream out = blob.setBinaryStream(1);
    Reader reader = row.getClob(1).getCharacterStream();
    assertThat(reader.read()).isEqualTo('k');
    connection.close();
    for (ThrowingCallable call :
        List.<ThrowingCallable>of(
            in::read, in::readAllBytes, reader::read, () -> out.write(1), out::flush, out::close)) {
      assertThatThrownBy(call)
          .isInstanceOf(IOException.class)
          .cause()
          .hasFieldOrPropertyWithValue("SQLState", "08003");
    }
    in.close();
    reader.close();
  }

  @Test
  void updatableResultSetsWrite() throws SQLException {
    try (Connection connection = db.getConnection()) {
      ResultSet rows =
          connection
              .createStatement(ResultSet.TYPE_FORWARD_ONLY, ResultSet.CONCUR_UPDATABLE)
              .executeQuery("select id from item");
      rows.moveToInsertRow();
      rows.updateObject("id", 1);
      rows.insertRow();
    }
    assertThat(committedItems()).isOne();
  }

  @Test
  void aPreparedStatementPrintsItsSql() throws SQLException {
    try (Connection pooled = db.getConnection();
        Connection bare = tenant.open()) {
      assertThat(pooled.prepareStatement("select 7, ?").toString())
          .isEqualTo(bare.prepareStatement("select 7, ?").toString())
          .contains("select 7");
      assertThat(pooled.prepareCall("call p(7)").toString()).contains("call p(7)");
    }
  }
}
