package io.rockpool.spring;

import static io.rockpool.spring.RockpoolAutoConfigurationTest.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import io.rockpool.PoolRegistry;
import io.rockpool.tenant.TenantDirectory;
import io.rockpool.tenant.Tenants;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Properties;
import java.util.regex.Pattern;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.test.context.assertj.AssertableApplicationContext;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;

class HikariPropertiesTest {
  static final PostgresServer server = PostgresServer.shared();
  static final Tenant login = server.newTenant();

  static final ApplicationContextRunner bare =
      new ApplicationContextRunner()
          .withConfiguration(
              AutoConfigurations.of(
                  RockpoolAutoConfiguration.class,
                  TenantAutoConfiguration.class,
                  DataSourceAutoConfiguration.class));
  static final ApplicationContextRunner runner =
      bare.withPropertyValues("spring.datasource.url=" + login.jdbcUrl());

  @Test
  void withoutAutoCommitAnUncommittedRowIsRolledBack() {
    server.execute(
        "create table %s.note (n int); alter table %<s.note owner to %<s".formatted(login.user()));
    runner
        .withPropertyValues(hikari("auto-commit=false"))
        .run(
            context -> {
              assertThat(value(context, "insert into note values (1) returning n")).isEqualTo("1");
              try (Connection connection = context.getBean(DataSource.class).getConnection()) {
                connection.createStatement().execute("insert into note values (2)");
                connection.commit();
              }
              assertThat(value(context, "select string_agg(n::text, ',') from note"))
                  .isEqualTo("2");
            });
  }

  static List<String> urls() {
    return List.of(
        login.url(),
        " \"" + login.jdbcUrl() + "\"\n",
        "host=127.0.0.1 port=%d dbname=%s user=%s password=%s"
            .formatted(login.port(), login.database(), login.user(), login.password()));
  }

  @ParameterizedTest
  @MethodSource("urls")
  void sessionPropertiesReachTheServerAndOutliveAReset(String url) {
    bare.withPropertyValues("spring.datasource.url=" + url)
        .withPropertyValues(
            hikari(
                "schema=Sales, EU",
                "readOnly=true",
                "transaction_isolation=TRANSACTION_REPEATABLE_READ",
                "data-source-properties.ApplicationName=it's a+b & c\\d",
                "data-source-properties.options=-c work_mem=7MB"))
        .run(
            context -> {
              value(context, "select set_config('search_path', 'other', false)");
              assertThat(value(context, "show search_path")).isEqualTo("\"Sales, EU\"");
              assertThat(value(context, "show transaction_isolation")).isEqualTo("repeatable read");
              assertThat(value(context, "show application_name")).isEqualTo("it's a+b & c\\d");
              assertThat(value(context, "show work_mem")).isEqualTo("7MB");
              try (Connection connection = context.getBean(DataSource.class).getConnection()) {
                connection.setAutoCommit(false);
                assertThatThrownBy(() -> connection.createStatement().execute("create table t ()"))
                    .hasFieldOrPropertyWithValue("SQLState", "25006");
              }
            });
  }

  @Test
  void sslmodeIsEnforcedUnlessTheUrlHasItsOwn() {
    ApplicationContextRunner tls =
        bare.withPropertyValues(hikari("data-source-properties.sslmode=require"));
    tls.withPropertyValues("spring.datasource.url=" + login.url())
        .run(
            context ->
                assertThatThrownBy(() -> value(context, "select 1"))
                    .hasStackTraceContaining("SSL"));
    tls.withPropertyValues("spring.datasource.url=" + login.url() + "?sslmode=disable")
        .run(context -> assertThat(value(context, "select 1")).isEqualTo("1"));
  }

  @Test
  void urlAndCredentialsOverrideTheGeneralOnes() {
    Tenant other = server.newTenantWithDatabase();
    runner
        .withPropertyValues("spring.datasource.username=nobody")
        .withPropertyValues(
            hikari(
                "jdbcUrl=" + other.bareJdbcUrl(),
                "username=" + other.user(),
                "password=" + other.password()))
        .run(
            context ->
                assertThat(value(context, "select current_user || ' ' || current_database()"))
                    .isEqualTo(other.user() + " " + other.database()));
  }

  @Test
  void sizeAndTimesApplyUnlessRockpoolsOwnAreSet() {
    ApplicationContextRunner sized =
        runner.withPropertyValues(
            hikari(
                "maximum-pool-size=1",
                "connection-timeout=1000",
                "idle-timeout=0",
                "max-lifetime=0",
                "leak-detection-threshold=0",
                "minimum-idle=1",
                "data-source-properties.cachePrepStmts=true",
                "connection-init-sql=SELECT 1",
                "driver-class-name=org.postgresql.Driver"));
    sized.run(context -> assertThat(poolSize(context)).isOne());
    sized
        .withPropertyValues("rockpool.pool-size=3")
        .run(context -> assertThat(poolSize(context)).isEqualTo(3));
    runner
        .withPropertyValues(hikari("max-lifetime=1"))
        .run(
            context -> {
              String first = value(context, "select pg_backend_pid() from pg_sleep(0.01)");
              assertThat(value(context, "select pg_backend_pid()")).isNotEqualTo(first);
            });
  }

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void aLeakDetectionThresholdGivesTheStackOfTheFirstLeak(CapturedOutput log) {
    runner
        .withPropertyValues(hikari("leak-detection-threshold=1"))
        .run(
            context -> {
              try (Connection held = context.getBean(DataSource.class).getConnection()) {
                await().untilAsserted(() -> assertThat(log).contains("Borrowed here"));
              }
            });
  }

  @ParameterizedTest
  @CsvSource({
    "connectionInitSql=set role secret, connection-init-sql",
    "credentials.password=secret, credentials",
    "credentials-provider-class-name=secret, credentials-provider-class-name",
    "data-source-class-name=secret, data-source-class-name",
    "dataSourceJNDI=secret, data-source-j-n-d-i",
    "driver-class-name=secret, driver-class-name",
    "transaction-isolation=TRANSACTION_NONE, transaction-isolation",
    "data-source-properties.sslmod=secret, data-source-properties.sslmod",
    "data-source-properties.sslmode=secret, data-source-properties.sslmode"
  })
  void propertyWithoutAnEquivalentStopsStartupByName(String property, String name) {
    runner.withPropertyValues(hikari(property)).run(context -> assertRefused(context, name));
  }

  @Test
  void tenantsGetTheTransactionPropertiesButNotTheCatalogsSchema() {
    String[] properties = hikari("auto-commit=false", "transaction-isolation=8", "schema=catalog");
    runner
        .withBean(TenantDirectory.class, () -> id -> login.url())
        .withPropertyValues(properties)
        .run(
            context ->
                context
                    .getBean(Tenants.class)
                    .run(
                        "a",
                        () -> {
                          assertThat(value(context, "show transaction_isolation"))
                              .isEqualTo("serializable");
                          assertThat(value(context, "show search_path")).doesNotContain("catalog");
                          try (Connection c = context.getBean(DataSource.class).getConnection()) {
                            assertThat(c.getAutoCommit()).isFalse();
                          }
                        }));
    bare.withBean(TenantDirectory.class, () -> id -> login.url())
        .withPropertyValues(properties)
        .run(context -> assertRefused(context, "schema"));
  }

  @Test
  void propertiesOfAPoolThatStaysHikariAreLeftAlone() {
    runner
        .withPropertyValues("spring.datasource.type=" + HikariDataSource.class.getName())
        .withPropertyValues(
            hikari("connection-init-sql=set work_mem = '7MB'", "maximum-pool-size=2"))
        .run(
            context -> {
              assertThat(value(context, "show work_mem")).isEqualTo("7MB");
              assertThat(poolSize(context)).isEqualTo(10);
            });
  }

  @Test
  void everyPropertyOfHikariIsAccountedFor() {
    List<String> known = new ArrayList<>(HikariProperties.WITHOUT_EFFECT);
    known.addAll(HikariProperties.REFUSED.keySet());
    known.addAll(
        List.of(
            "auto-commit",
            "connection-timeout",
            "data-source-properties",
            "idle-timeout",
            "jdbc-url",
            "leak-detection-threshold",
            "max-lifetime",
            "maximum-pool-size",
            "password",
            "read-only",
            "schema",
            "transaction-isolation",
            "username"));
    // The other setters take objects, which no property can give.
    List<Class<?>> bindable =
        List.of(String.class, Properties.class, com.zaxxer.hikari.util.Credentials.class);
    assertThat(HikariDataSource.class.getMethods())
        .filteredOn(method -> method.getName().startsWith("set"))
        .filteredOn(
            setter ->
                setter.getParameterTypes()[0].isPrimitive()
                    || bindable.contains(setter.getParameterTypes()[0]))
        .extracting(setter -> DataObjectPropertyName.toDashedForm(setter.getName().substring(3)))
        .containsExactlyInAnyOrderElementsOf(known);
  }

  @Test
  void lazyConnectionFetchBorrowsOnlyForAStatement() {
    runner
        .withPropertyValues("spring.datasource.connection-fetch=lazy")
        .run(
            context -> {
              TenantAutoConfigurationTest.transactions(context.getBean(DataSource.class))
                  .executeWithoutResult(
                      tx -> {
                        assertThat(context.getBean(PoolRegistry.class).stats().pools()).isZero();
                        String id = value(context, "select txid_current()");
                        assertThat(value(context, "select txid_current()")).isEqualTo(id);
                      });
            });
  }

  @Test
  void parametersThatTheMovingGuideShowsWorkInBothKindsOfUrl() throws Exception {
    List<String> shown =
        Pattern.compile("`(\\w+=[^`]+)` in the string")
            .matcher(Files.readString(Path.of("../docs/hikaricp.md")))
            .results()
            .map(match -> match.group(1))
            .toList();
    assertThat(shown).anyMatch(parameter -> parameter.startsWith("options="));
    try (PoolRegistry pools = PoolRegistry.builder().build()) {
      for (String parameter : shown) {
        pools.connect(login.url() + "?" + parameter).close();
        pools.connect(login.jdbcUrl() + "&" + parameter).close();
      }
    }
  }

  private static void assertRefused(AssertableApplicationContext context, String name) {
    assertThat(new SetupFailureAnalyzer().analyze(context.getStartupFailure()).getDescription())
        .contains("spring.datasource.hikari." + name + ":")
        .doesNotContain("secret");
  }

  private static int poolSize(ApplicationContext context) {
    return context.getBean(PoolRegistry.class).stats().limits().poolSize();
  }

  private static String[] hikari(String... properties) {
    return Arrays.stream(properties)
        .map("spring.datasource.hikari."::concat)
        .toArray(String[]::new);
  }
}
