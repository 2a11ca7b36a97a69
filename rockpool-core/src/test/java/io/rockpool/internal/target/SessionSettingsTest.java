package io.rockpool.internal.target;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.ConnectionString;
import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import io.rockpool.internal.pgjdbc.LoginProperties;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class SessionSettingsTest {
  private static final String URL = "jdbc:postgresql://h/d?user=u&password=p";
  private final Fingerprinter fingerprinter = new Fingerprinter();

  @Test
  void everySpellingOfASettingMeansTheSame() throws SQLException {
    Access built = Access.parse(URL).withSearchPath("t1").withSetting("App.Tenant", "4 2");
    assertThat(built.target().settings().values())
        .containsExactly(entry("app.tenant", "4 2"), entry("search_path", "t1"));
    for (String query :
        List.of(
            "currentSchema=t1&options=-c app.tenant=4\\ 2",
            "options=--search-path=t1  -cAPP.tenant=4\\ 2",
            "options=-c search_path=other -c app.tenant=1 -c app.tenant=4\\ 2&currentSchema=t1")) {
      assertThat(Access.parse(URL + "&" + query)).isEqualTo(built).hasSameHashCodeAs(built);
      assertThat(key(query)).isEqualTo(fingerprinter.key(built));
    }
  }

  @Test
  void loginsAreEqualOnlyWhenNothingButTheValuesOfSessionSettingsDiffers() throws SQLException {
    assertThat(key("currentSchema=a&ApplicationName=a&options=-c a.b=1 -c work_mem=1MB").login())
        .isEqualTo(
            key("currentSchema=b&ApplicationName=b&options=-c work_mem=1MB -c a.b=2").login());
    List<Login> logins = new ArrayList<>();
    for (String query :
        List.of(
            "",
            "currentSchema=a",
            "currentSchema=a&password=q",
            "ApplicationName=a",
            "options=-c a.b=1",
            "options=-c a.c=1",
            "options=-c a.b=1 -c a.c=1",
            "options=-c role=",
            "options=-c role=a",
            "options=-c role=b",
            "options=-c work_mem=1MB",
            "options=-c work_mem=2MB",
            "options=-c pg_trgm.similarity_threshold=0.1",
            "options=-c pg_trgm.similarity_threshold=0.2",
            "options=-c plpgsql.check_asserts=on",
            "options=-c plpgsql.check_asserts=off")) {
      logins.add(key(query).login());
    }
    assertThat(logins).doesNotHaveDuplicates();
  }

  @Test
  void aRoleIsASessionSettingOnlyByOptIn() throws SQLException {
    Access a = Access.parse(URL).withSearchPath("s").withRole("a");
    Fingerprinter sharing = new Fingerprinter(true);
    assertThat(fingerprinter.key(a).settings().values()).containsOnlyKeys("search_path");
    assertThat(sharing.key(a).login()).isEqualTo(sharing.key(a.withRole("b")).login());
    assertThat(sharing.key(a).settings().neutral().values())
        .containsExactly(entry("role", "none"), entry("search_path", ""));
  }

  @Test
  void aNeutralLoginKeepsEverythingThatIsNotASessionSetting() throws SQLException {
    Access access =
        Access.parse(URL + "&options=-c work_mem=1MB -c a.b=1 -c role=r&currentSchema=s");
    assertThat(
            LoginProperties.of(
                new Policy(List.of(), List.of(), false, Set.of(), false),
                access,
                Map.of("options", "-c a.b=2 -c lock_timeout=1", "currentSchema", "t"),
                fingerprinter.key(access).settings().neutral(),
                access.target().hosts().get(0),
                null))
        .containsEntry("currentSchema", "")
        .containsEntry("options", "-c work_mem=1MB -c lock_timeout=1 -c a.b= -c role=r");
  }

  @Test
  void namesThatTheServerWouldReadAsOthersAreRefused() throws SQLException {
    ConnectionString url = ConnectionString.parse(URL);
    for (String name : List.of("", "$user", "pg_temp", "s".repeat(64), "a\0b")) {
      assertThatIllegalArgumentException().isThrownBy(() -> url.withSchema(name));
    }
    for (String name : List.of("", "none", "r".repeat(64))) {
      assertThatIllegalArgumentException().isThrownBy(() -> url.withRole(name));
    }
    for (String name : List.of("", "a.", ".a", "a..b", "a.1", "role=x -c a.b", "a-b.c")) {
      assertThatIllegalArgumentException().isThrownBy(() -> url.withSetting(name, "v"));
    }
  }

  @Test
  void namesAndValuesReachTheServerAsData() throws SQLException {
    PostgresServer server = PostgresServer.shared();
    Tenant tenant = server.newTenantWithDatabase();
    String odd = "A \"b\", 'c' \\ -c role=x;\t\u00e9";
    String quoted = '"' + odd.replace("\"", "\"\"") + '"';
    server.execute("create role " + quoted + " role " + tenant.user());
    server.execute(tenant.database(), "create schema " + quoted + " authorization " + quoted);
    ConnectionString url =
        ConnectionString.parse(tenant.url())
            .withSchema(odd)
            .withRole(odd)
            .withSetting("app.tenant", odd + "\\");
    try (PoolRegistry pools = PoolRegistry.builder().build();
        Connection connection = pools.dataSource(url).getConnection();
        ResultSet row =
            connection
                .createStatement()
                .executeQuery(
                    "select current_schema, current_user, current_setting('app.tenant')")) {
      row.next();
      assertThat(List.of(row.getString(1), row.getString(2), row.getString(3)))
          .containsExactly(odd, odd, odd + "\\");
    }
  }

  @Test
  void withParameterActsAsTheEndOfAJdbcUrl() throws SQLException {
    ConnectionString url = ConnectionString.parse(URL + "&options=-c work_mem=1MB").withSchema("s");
    assertThat(
            url.withParameter("connect_timeout", "5")
                .withParameter("options", "-c a.b=1")
                .withParameter("password", "q"))
        .isEqualTo(
            ConnectionString.parse(
                URL + "&password=q&connectTimeout=5&schema=s&options=-c work_mem=1MB -c a.b=1"));
    assertThat(url.withParameter("currentSchema", "t")).isEqualTo(url.withSchema("t"));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> url.withParameter("sslMode", "require"))
        .withMessageContaining("sslmode");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> url.withParameter("sslmode", "maybe"))
        .withMessageContaining("must be one of");
  }

  @Test
  void tenantsMadeFromOneStringEachFindTheirOwnPool() throws SQLException {
    ConnectionString base = ConnectionString.parse(PostgresServer.shared().newTenant().url());
    try (PoolRegistry pools = PoolRegistry.builder().build()) {
      // The first two values have the same hash code.
      for (String tenant : List.of("Aa", "BB", "c", "Aa", "BB", "c")) {
        try (Database db = pools.connect(base.withSetting("app.tenant", tenant))) {
          assertThat(db.query("select current_setting('app.tenant') as t"))
              .containsExactly(Map.of("t", tenant));
        }
      }
      assertThat(pools.stats().pools()).isEqualTo(3);
      assertThatThrownBy(
              () -> pools.connect(base.withSetting("app.tenant", "c").withPassword("wrong")))
          .hasFieldOrPropertyWithValue("SQLState", "28P01");
    }
  }

  private PoolKey key(String query) throws SQLException {
    return fingerprinter.key(Access.parse(URL + "&" + query));
  }
}
