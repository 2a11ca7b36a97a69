package io.rockpool.isolation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.io.ByteArrayInputStream;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Whatever order the driver's first messages have, they run once behind a guard that trips. */
class FirstExchangeTest extends Neighbours {
  private static final String INSERT = "insert into stamp (n) values (nextval('runs'))";

  static List<Arguments> exchanges() {
    List<Named<Request>> requests =
        List.of(
            named("a description", FirstExchangeTest::describe),
            named("a cursor", FirstExchangeTest::fetch),
            named("a large object", FirstExchangeTest::largeObject),
            named("a batch with keys", FirstExchangeTest::batchWithKeys),
            named("a reset among statements", sql("select 1; reset all; " + INSERT)),
            named("a commit among statements", sql(INSERT + "; commit; " + INSERT)),
            named("over 8 KB of Close", FirstExchangeTest::insertAfterClosing));
    List<Arguments> all = new ArrayList<>();
    for (Named<Request> request : requests) {
      for (String parameters : List.of("", "&autosave=always", "&autosave=conservative")) {
        all.add(arguments(request, parameters, false));
        all.add(arguments(request, parameters, true));
      }
    }
    return all;
  }

  @ParameterizedTest
  @MethodSource("exchanges")
  void itRunsOnceAsItsOwnTenant(Request request, String parameters, boolean followed)
      throws SQLException {
    outside(
        """
        create sequence runs;
        create table stamp (owner text default current_setting('app.tenant'), n int8, body oid)""");
    pools =
        registries.build(
            it ->
                it.maxConnections(1)
                    .trustedParameters("preparedStatementCacheQueries", "prepareThreshold"));
    String more = parameters + "&preparedStatementCacheQueries=1000&prepareThreshold=1";
    List<String> tenants = rowTenants().stream().map(url -> url + more).toList();
    Request whole =
        connection -> {
          connection.setAutoCommit(false);
          String answer = request.on(connection);
          connection.commit();
          String stamps = observe("select owner, n from stamp order by n");
          asSuperuser("truncate stamp; alter sequence runs restart");
          return answer + stamps;
        };
    String expected = fresh(tenants.get(0), whole);
    rounds(2, tenants, sql(followed ? "reset work_mem" : "select"), Duration.ZERO);
    registries.advance(Duration.ofSeconds(11));
    rounds(2, tenants, sql("select"), Duration.ZERO);
    try (Connection connection = borrow(tenants.get(2))) {
      for (int i = 0; i < 900; i++) {
        run(connection, "select " + i);
      }
    }
    outside("create function added() returns int language sql as 'select 1'");
    ServerLog log = ServerLog.fromNow();

    assertThat(pooled(tenants.get(0), whole)).isEqualTo(expected);

    assertThat(log.lines()).anyMatch(line -> line.matches(".*ERROR.*functions have changed.*"));
  }

  private static String describe(Connection connection) throws SQLException {
    try (PreparedStatement insert = connection.prepareStatement(INSERT + " returning owner")) {
      return insert.getMetaData().getColumnName(1) + insert.execute();
    }
  }

  private static String fetch(Connection connection) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.setFetchSize(2);
      ResultSet rows =
          statement.executeQuery(
              "select nextval('runs') || current_setting('app.tenant') from generate_series(1, 5)");
      StringBuilder all = new StringBuilder();
      while (rows.next()) {
        all.append(rows.getString(1));
      }
      return all.toString();
    }
  }

  private static String largeObject(Connection connection) throws SQLException {
    try (PreparedStatement insert =
        connection.prepareStatement("insert into stamp (n, body) values (nextval('runs'), ?)")) {
      insert.setBlob(1, new ByteArrayInputStream(new byte[100_000]));
      return "" + insert.executeUpdate();
    }
  }

  private static String batchWithKeys(Connection connection) throws SQLException {
    try (PreparedStatement insert =
        connection.prepareStatement(INSERT, Statement.RETURN_GENERATED_KEYS)) {
      for (int i = 0; i < 600; i++) {
        insert.addBatch();
      }
      return "" + insert.executeBatch().length;
    }
  }

  /** An updatable result has the driver close its statements. */
  private static String insertAfterClosing(Connection connection) throws SQLException {
    connection.createStatement(ResultSet.TYPE_FORWARD_ONLY, ResultSet.CONCUR_UPDATABLE).close();
    return run(connection, INSERT);
  }
}
