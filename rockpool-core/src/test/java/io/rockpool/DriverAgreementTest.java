package io.rockpool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.sql.Array;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Wrapper;
import java.util.List;
import java.util.Map;
import java.util.TimeZone;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.postgresql.PGResultSetMetaData;
import org.postgresql.jdbc.PgArray;

/** What programs that come from the bare driver expect of a connection. */
class DriverAgreementTest {
  @RegisterExtension final Registries registries = new Registries();

  private final Tenant tenant = PostgresServer.shared().newTenant();
  private final PoolRegistry pools = registries.build(it -> it.maxConnectionsPerServer(1));

  @Test
  @SuppressWarnings("ThreeLetterTimeZoneID")
  void aJvmZoneWhoseNameTheServerLacksIsSentUnderAnother() throws SQLException {
    TimeZone before = TimeZone.getDefault();
    // No server knows this name for India's zone, and some lack Asia/Calcutta as well.
    TimeZone.setDefault(TimeZone.getTimeZone("IST"));
    try (Database db = pools.connect(tenant.url())) {
      db.execute("reset all");

      assertThat(db.query("select '1943-06-01 12:00Z'::timestamptz::text as noon"))
          .containsExactly(Map.of("noon", "1943-06-01 18:30:00+06:30"));
      assertThatThrownBy(() -> pools.connect(tenant.url() + "?timezone=IST"))
          .hasMessageContaining("IST");
    } finally {
      TimeZone.setDefault(before);
    }
  }

  @Test
  void theUrlLeadsToTheBorrowersSchemaInTheSameWayAndHoldsNoSecret() throws SQLException {
    ConnectionString base =
        ConnectionString.parse(tenant.url() + "?sslmode=disable&sslpassword=Zorb&app.key=Kvq7");
    for (String schema : List.of("a", "b & c", "a")) {
      String url;
      try (Connection connection = pools.dataSource(base.withSchema(schema)).getConnection()) {
        url = connection.getMetaData().getURL();
      }

      assertThat(url).contains("sslmode=disable").doesNotContain(tenant.password(), "Zorb", "Kvq7");
      try (Connection bare = DriverManager.getConnection(url, tenant.user(), tenant.password());
          Statement statement = bare.createStatement();
          ResultSet path = statement.executeQuery("show search_path")) {
        path.next();
        assertThat(path.getString(1).replace("\"", "")).isEqualTo(schema);
      }
    }
  }

  @Test
  void metadataAndArraysUnwrapToTheDriversOwn() throws SQLException {
    Array array;
    try (Connection connection = pools.dataSource(tenant.url()).getConnection();
        Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery("select array[1, 2], relname from pg_class")) {
      row.next();
      array = row.getArray(1);

      assertThat(row.getMetaData().unwrap(PGResultSetMetaData.class).getBaseTableName(2))
          .isEqualTo("pg_class");
      assertThat(((Wrapper) array).isWrapperFor(PgArray.class)).isTrue();
      assertThat(((Wrapper) array).unwrap(PgArray.class).getArray())
          .isEqualTo(new Integer[] {1, 2});
      assertThatThrownBy(() -> ((Wrapper) array).unwrap(String.class))
          .isInstanceOf(SQLException.class);
    }
    assertThatThrownBy(() -> ((Wrapper) array).unwrap(PgArray.class))
        .hasFieldOrPropertyWithValue("SQLState", "08003");
  }
}
