package io.rockpool.tenant;

import io.rockpool.PoolRegistry;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A registry, a clock that the test moves, and what {@link Tenants} logs. */
abstract class Fixture {
  private static final Logger LOGGER = Logger.getLogger(Tenants.class.getName());

  final PoolRegistry pools = PoolRegistry.builder().build();
  final List<String> logged = new CopyOnWriteArrayList<>();
  private final AtomicLong now = new AtomicLong();
  private final Handler handler =
      new Handler() {
        @Override
        public void publish(LogRecord record) {
          logged.add(record.getMessage());
        }

        @Override
        public void flush() {}

        @Override
        public void close() {}
      };

  @BeforeEach
  void listen() {
    LOGGER.addHandler(handler);
  }

  @AfterEach
  void close() {
    LOGGER.removeHandler(handler);
    pools.close();
  }

  Tenants tenants(TenantDirectory directory) {
    return tenants(directory, pools::dataSource);
  }

  Tenants tenants(TenantDirectory directory, Sources sources) {
    var limits =
        new Answers.Limits(
            Tenants.DEFAULT_REFRESH_AFTER, Tenants.DEFAULT_MAX_CACHED, Tenants.DEFAULT_MAX_STALE);
    return new Tenants(pools, directory, limits, sources, now::get);
  }

  void pass(Duration time) {
    now.addAndGet(time.toNanos());
  }

  /** The first value that {@code sql} gives for the current tenant. */
  static String value(Tenants tenants, String sql) throws SQLException {
    try (Connection connection = tenants.dataSource().getConnection();
        Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery(sql)) {
      row.next();
      return row.getString(1);
    }
  }
}
