package io.rockpool.benchmarks.micro;

import io.rockpool.Database;
import io.rockpool.benchmarks.Request;
import io.rockpool.benchmarks.Site;
import io.rockpool.benchmarks.contenders.PeerSettings;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.infra.Blackhole;

/** The same JDBC work in a whole Rockpool request, and on a bare connection that stays open. */
@State(Scope.Benchmark)
public abstract class Queries {
  final String url = Micro.urls(1).get(0);

  abstract void work(Connection connection, Blackhole sink) throws SQLException;

  @Benchmark
  public void driver(Bare bare, Blackhole sink) throws SQLException {
    work(bare.connection, sink);
  }

  @Benchmark
  public void rockpool(Registry registry, Blackhole sink) throws SQLException {
    try (Database db = registry.pools.connect(url);
        Connection connection = db.getConnection()) {
      work(connection, sink);
    }
  }

  static void expect(int expected, int rows) throws SQLException {
    if (rows != expected) {
      throw new SQLException(rows + " rows instead of " + expected);
    }
  }

  /** A query of a number and two texts with one parameter, also run through {@code query}. */
  public abstract static class Read extends Queries {
    private final String sql;
    private final int parameter;
    private final int rowCount;

    Read(String sql, int parameter, int rowCount) {
      this.sql = sql;
      this.parameter = parameter;
      this.rowCount = rowCount;
    }

    @Override
    void work(Connection connection, Blackhole sink) throws SQLException {
      try (PreparedStatement statement = connection.prepareStatement(sql)) {
        statement.setInt(1, parameter);
        int count = 0;
        try (ResultSet rows = statement.executeQuery()) {
          for (; rows.next(); count++) {
            sink.consume(rows.getInt(1));
            sink.consume(rows.getString(2));
            sink.consume(rows.getString(3));
          }
        }
        expect(rowCount, count);
      }
    }

    @Benchmark
    public List<Map<String, Object>> rockpoolQuery(Registry registry) throws SQLException {
      try (Database db = registry.pools.connect(url)) {
        List<Map<String, Object>> rows = db.query(sql, parameter);
        expect(rowCount, rows.size());
        return rows;
      }
    }
  }

  /** One row by its primary key. */
  public static class Lookup extends Read {
    public Lookup() {
      super(Request.LOOKUP_SQL, 7, 1);
    }
  }

  /** 100,000 rows. */
  public static class ManyRows extends Read {
    public ManyRows() {
      super(
          "select a.price, a.origin, b.origin as other from item a, item b where b.id < ?",
          100_000 / Site.ITEMS,
          100_000);
    }
  }

  /** A batch of 1,000 inserts. */
  public static class Batch extends Queries {
    private static final int SIZE = 1_000;

    @Setup(Level.Iteration)
    public void emptyTable() throws SQLException {
      try (Connection connection = PeerSettings.logIn(url);
          Statement statement = connection.createStatement()) {
        statement.execute("truncate sale");
      }
    }

    @Override
    void work(Connection connection, Blackhole sink) throws SQLException {
      try (PreparedStatement statement = connection.prepareStatement(Request.INSERT_SQL)) {
        for (int item = 0; item < SIZE; item++) {
          statement.setInt(1, item);
          statement.addBatch();
        }
        expect(SIZE, statement.executeBatch().length);
      }
    }
  }

  /** A lookup after a {@code SET}, which makes Rockpool reset the session. The driver leaves it. */
  public static class Reset extends Queries {
    private final Lookup lookup = new Lookup();

    @Override
    void work(Connection connection, Blackhole sink) throws SQLException {
      try (Statement statement = connection.createStatement()) {
        statement.execute("set statement_timeout = '1min'");
      }
      lookup.work(connection, sink);
    }

    /** The plain way to the same promise. */
    @Benchmark
    public void driverDiscardAll(Bare bare, Blackhole sink) throws SQLException {
      work(bare.connection, sink);
      try (Statement statement = bare.connection.createStatement()) {
        statement.execute("discard all");
      }
    }
  }

  /** A connection per thread. */
  @State(Scope.Thread)
  @SuppressWarnings("NullAway.Init") // JMH calls the setup method first
  public static class Bare {
    Connection connection;

    @Setup
    public void open() throws SQLException {
      connection = PeerSettings.logIn(Micro.urls(1).get(0));
    }

    @TearDown
    public void close() throws SQLException {
      connection.close();
    }
  }
}
