package io.rockpool;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.api.Assumptions.assumingThat;

import io.rockpool.testkit.PgBouncer;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** What a string asks of its session holds, as it does for psql, and also after a reset. */
class StartupSettingsTest {
  private static final boolean HAS_PSQL =
      OptionalPrograms.answers("psql", "--version", "PostgreSQL\\) (1[4-9]|[2-9]\\d)");
  private static final String DATE = "select '03/04/2024'::date::timestamp - '2024-01-01'";
  private static final String ZONE = "select current_setting('TimeZone')";

  @RegisterExtension final Registries registries = new Registries();

  private final PostgresServer server = PostgresServer.shared();
  private final PoolRegistry pools = registries.build();

  @Test
  void anExplicitTimeZoneWins() throws Exception {
    String url = server.newTenant().url() + "?options=-c%20TimeZone%3DAsia/Tokyo";
    assertThat(answer(pools, url, ZONE)).isEqualTo("Asia/Tokyo");
    assertPsqlAgrees(url, ZONE, "Asia/Tokyo");
  }

  @Test
  void datesAreReadInTheOrderThatPsqlReadsThem() throws Exception {
    Tenant tenant = server.newTenant();
    for (String style : List.of("ISO, DMY", "German", "SQL, MDY")) {
      server.execute("alter role " + tenant.user() + " set datestyle = '" + style + "'");
      String days = style.endsWith("MDY") ? "63 days" : "93 days";
      assertThat(answer(registries.build(), tenant.url(), DATE)).as(style).isEqualTo(days);
      assertPsqlAgrees(tenant.url(), DATE, days);
    }
    for (String style : List.of("DMY", "ISO,European", "SQL,DMY")) {
      String url = tenant.url() + "?options=-c%20DateStyle%3D" + style;
      assertThat(answer(pools, url, DATE)).as(style).isEqualTo("93 days");
      assertPsqlAgrees(url, DATE, "93 days");
    }
  }

  @Test
  void readOnlyHoldsOutsideTransactionsToo() throws Exception {
    Tenant tenant = server.newTenantWithDatabase();
    try (Database db = pools.connect(tenant.url())) {
      db.execute("create table note(text text)");
    }
    for (String more : List.of("", "&targetServerType=primary")) {
      try (Database db = pools.connect(tenant.jdbcUrl() + "&readOnly=true" + more)) {
        db.execute("discard all");
        assertThatThrownBy(() -> db.execute("insert into note values ('x')"))
            .hasFieldOrPropertyWithValue("SQLState", "25006");
      }
    }
  }

  @Test
  void anotherClientEncodingIsRefusedOnlyWhereItMatters() throws Exception {
    Tenant tenant = server.newTenant();
    String raw = tenant.user() + "_raw";
    server.execute(
        "create database " + raw + " template template0 encoding 'SQL_ASCII' locale 'C'");
    for (String query :
        List.of("?client_encoding=LATIN1", "?options=-c%20client_encoding%3DLATIN1")) {
      assertThat(answer(pools, tenant.url() + query, "select '\u00e9\u20ac'"))
          .isEqualTo("\u00e9\u20ac");
      assertThatThrownBy(() -> pools.connect(tenant.withDatabase(raw).url() + query))
          .hasMessageContaining("client_encoding");
    }
    assertThat(answer(pools, tenant.withDatabase(raw).url() + "?client_encoding=UTF8", "select 1"))
        .isEqualTo("1");
  }

  @Test
  void primaryAndStandbyFollowRecoveryAsInLibpq() throws Exception {
    Tenant tenant = server.newTenant();
    server.execute("alter role " + tenant.user() + " set default_transaction_read_only = on");
    for (String wanted :
        List.of("primary", "standby", "prefer-standby", "read-write", "read-only")) {
      String url = tenant.url() + "?target_session_attrs=" + wanted;
      boolean connects = catchThrowable(() -> pools.connect(url).close()) == null;
      assertThat(connects).as(wanted).isEqualTo(!Set.of("standby", "read-write").contains(wanted));
      assumingThat(
          HAS_PSQL, () -> assertThat(psql(url, "select 1").equals("1")).isEqualTo(connects));
    }
  }

  @Test
  void aServerInRecoveryIsTheStandby() throws Exception {
    try (PostgresServer standby =
        PostgresServer.builder().setting("wal_level", "replica").start()) {
      Tenant tenant = server.newTenant();
      standby.execute(
          "create role %s login password '%s'".formatted(tenant.user(), tenant.password()));
      standby.execute(
          "copy (select where false) to '"
              + standby.value(String.class, "show data_directory")
              + "/standby.signal'");
      standby.restart();
      String recovering = "select pg_is_in_recovery()";
      String primaryFirst =
          tenant.url().replace(server.address(), server.address() + "," + standby.address());
      String standbyFirst =
          tenant.url().replace(server.address(), standby.address() + "," + server.address());

      assertThat(answer(pools, standbyFirst + "?target_session_attrs=primary", recovering))
          .isEqualTo("f");
      assertThat(firstValue(pools, primaryFirst + "?target_session_attrs=standby", recovering))
          .isEqualTo(true);
      assertThat(
              firstValue(
                  pools,
                  primaryFirst + "?target_session_attrs=prefer-standby&readOnly=true",
                  recovering))
          .isEqualTo(true);
    }
  }

  @Test
  void aMisspeltDriverPropertyIsRefusedWithTheRightName() {
    String url = server.newTenant().url();
    Map.of(
            "sslMode",
            "write sslmode",
            "connect_timeout",
            "write connectTimeout",
            "work_mem",
            "options")
        .forEach(
            (name, advice) -> {
              PoolRegistry misspelt =
                  registries.build(
                      it -> it.perTarget((target, own) -> own.driverProperty(name, "1")));
              assertThatIllegalArgumentException()
                  .isThrownBy(() -> misspelt.connect(url))
                  .withMessageContainingAll(name, advice);
            });
  }

  @Test
  void theServersTimeZoneAppliesWhenAskedFor() throws Exception {
    Tenant tenant = server.newTenant();
    server.execute("alter role " + tenant.user() + " set timezone = 'Pacific/Chatham'");
    PoolRegistry following = registries.build(it -> it.serverTimeZone(true));

    assertThat(answer(pools, tenant.url(), ZONE)).isNotEqualTo("Pacific/Chatham");
    assertThat(answer(following, tenant.url(), ZONE)).isEqualTo("Pacific/Chatham");
    assertPsqlAgrees(tenant.url(), ZONE, "Pacific/Chatham");
    assertThat(answer(following, tenant.url() + "?timezone=Asia/Tokyo", ZONE))
        .isEqualTo("Asia/Tokyo");
  }

  @Test
  void otherDriversSettingsReachTheServer() throws Exception {
    String url =
        server.newTenant().jdbcUrl()
            + "&search_path=sales,public&statement_timeout=5000&serverTimezone=GMT%2B8&app.tenant=a+b&options=-c+work_mem=7MB";
    String query =
        "select concat_ws('|', %s, extract(timezone_hour from now()))"
            .formatted(currentValues("search_path", "statement_timeout", "app.tenant", "work_mem"));
    assertThat(answer(pools, url, query)).isEqualTo("sales,public|5s|a b|7MB|8");
  }

  @Test
  void aStatementTimeoutKeepsTheStringsOptionsAndCanOnlyBeShortened() throws Exception {
    String url = server.newTenant().jdbcUrl() + "&options=-c+work_mem=7MB";
    String query = "select concat_ws('|', " + currentValues("statement_timeout", "work_mem") + ")";
    PoolRegistry limited =
        registries.build(
            it ->
                it.statementTimeout(Duration.ofSeconds(30))
                    .perTarget(
                        (target, own) -> {
                          if (target.sessionSettings().containsKey("application_name")) {
                            own.statementTimeout(Duration.ofMinutes(2));
                          }
                        }));

    assertThat(answer(limited, url, query)).isEqualTo("30s|7MB");
    assertThat(answer(limited, url + "&statement_timeout=0", query)).isEqualTo("30s|7MB");
    assertThat(answer(limited, url + "+--statement-timeout=1h", query)).isEqualTo("30s|7MB");
    assertThat(answer(limited, url + "&statement_timeout=20s", query)).isEqualTo("20s|7MB");
    assertThat(answer(limited, url + "&ApplicationName=reports", query)).isEqualTo("2min|7MB");
  }

  @Test
  void behindAPoolerEachSettingHoldsAndNoneReachesOtherClients(@TempDir Path directory)
      throws Exception {
    assumeTrue(PgBouncer.isInstalled());
    List<Tenant> tenants = server.newTenants(2);
    server.execute(
        "alter role " + tenants.get(1).user() + " set default_transaction_read_only = on");
    try (PgBouncer bouncer = new PgBouncer(directory, tenants)) {
      String url = bouncer.front(tenants.get(0), PgBouncer.Mode.TRANSACTION).url();
      String query =
          "select concat_ws('|', "
              + currentValues("TimeZone", "DateStyle", "statement_timeout", "transaction_read_only")
              + ") as all";
      Object plain = firstValue(pools, url, query);

      assertThat(firstValue(pools, url + "?timezone=Asia/Tokyo&datestyle=DMY", query))
          .isEqualTo("Asia/Tokyo|ISO, DMY|0|off");
      assertThat(firstValue(pools, url + "?readOnly=true", query).toString()).endsWith("|on");
      assertThatThrownBy(() -> firstValue(pools, url + "?readOnly=true", "create table t ()"))
          .hasFieldOrPropertyWithValue("SQLState", "25006");
      assertThat(firstValue(pools, url, query)).isEqualTo(plain);
      pools.connect(url + "?readOnly=true&readOnlyMode=transaction").close();
      pools
          .connect(
              bouncer.front(tenants.get(1), PgBouncer.Mode.TRANSACTION).url() + "?readOnly=true")
          .close();
      PoolRegistry limited = registries.build(it -> it.statementTimeout(Duration.ofMillis(900)));
      assertThatThrownBy(() -> firstValue(limited, url, "select pg_sleep(20)"))
          .hasFieldOrPropertyWithValue("SQLState", "57014");

      assertThat(firstValue(pools, url, query)).isEqualTo(plain);
    }
  }

  @Test
  void settingsTooLongForTheStartupPacketAreRefused() throws Exception {
    ConnectionString url = ConnectionString.parse(server.newTenant().url());
    pools.connect(url.withSetting("app.a", "x".repeat(9000))).close();
    assertThatThrownBy(() -> pools.connect(url.withSetting("app.b", "x".repeat(10_000))))
        .hasMessageContaining("9,500 bytes");
  }

  private static String currentValues(String... names) {
    return "current_setting('" + String.join("'), current_setting('", names) + "')";
  }

  private static Object firstValue(PoolRegistry from, String url, String query)
      throws SQLException {
    try (Database db = from.connect(url)) {
      return db.queryOne(query).orElseThrow().values().iterator().next();
    }
  }

  /** Asks before and after each kind of reset, and requires the same answer every time. */
  private static String answer(PoolRegistry from, String url, String query) throws SQLException {
    Set<String> answers = new HashSet<>();
    try (Connection connection = from.dataSource(url).getConnection();
        Statement statement = connection.createStatement()) {
      for (String before : List.of("select", "reset all", "discard all")) {
        statement.execute(before);
        ResultSet row = statement.executeQuery(query);
        row.next();
        answers.add(row.getString(1));
      }
    }
    assertThat(answers).hasSize(1);
    return answers.iterator().next();
  }

  private static void assertPsqlAgrees(String url, String query, String answer) {
    assumingThat(HAS_PSQL, () -> assertThat(psql(url, query)).isEqualTo(answer));
  }

  private static String psql(String url, String query) throws Exception {
    ProcessBuilder command =
        new ProcessBuilder("psql", "-XAtw", "-c", query, url).redirectErrorStream(true);
    command.environment().keySet().removeIf(name -> name.startsWith("PG"));
    Process psql = command.start();
    String output = new String(psql.getInputStream().readAllBytes(), UTF_8);
    psql.waitFor();
    return output.strip();
  }
}
