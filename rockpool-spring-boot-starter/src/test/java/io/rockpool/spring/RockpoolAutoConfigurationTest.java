package io.rockpool.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import io.rockpool.PoolRegistry;
import io.rockpool.RegistryStats;
import io.rockpool.tenant.TenantDirectory;
import io.rockpool.tenant.Tenants;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.flyway.autoconfigure.FlywayAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.JdbcConnectionDetails;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.MutablePropertySources;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.simple.JdbcClient;

class RockpoolAutoConfigurationTest {
  static final PostgresServer server = PostgresServer.shared();
  static final Tenant login = server.newTenant();

  final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withConfiguration(
              AutoConfigurations.of(
                  RockpoolAutoConfiguration.class,
                  TenantAutoConfiguration.class,
                  TenantSchemaAutoConfiguration.class,
                  DataSourceAutoConfiguration.class));
  final ApplicationContextRunner withFlyway =
      runner
          .withConfiguration(AutoConfigurations.of(FlywayAutoConfiguration.class))
          .withPropertyValues("spring.flyway.locations=classpath:db/{vendor}");

  @Test
  void urlAloneReplacesTheDefaultPoolAndMigratesAsUsual() {
    Tenant own = server.newTenant();
    withFlyway
        .withPropertyValues(
            "spring.datasource.url=" + own.url().replace("postgresql:", "postgres:"))
        .run(
            context -> {
              assertThat(context).hasSingleBean(DataSource.class).doesNotHaveBean(Tenants.class);
              assertThat(value(context, "select count(*) from item")).isEqualTo("0");
              assertThat(context.getBean(PoolRegistry.class).stats().connections())
                  .isEqualTo(server.sessions(own))
                  .isPositive();
            });
    assertThat(server.sessions(own)).isZero();
  }

  @Test
  void stopClosesTheConnectionsAndStartResumes() {
    Tenant own = server.newTenant();
    runner
        .withPropertyValues("spring.datasource.url=" + own.url())
        .run(
            context -> {
              for (int round = 0; round < 2; round++) {
                assertThat(value(context, "select current_user")).isEqualTo(own.user());
                context.stop();
                assertThat(server.sessions(own)).isZero();
                assertThatThrownBy(() -> value(context, "select 1"))
                    .hasRootCauseInstanceOf(java.sql.SQLTransientException.class);
                context.start();
              }
            });
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void beanCanStillQueryWhileItIsDestroyed(boolean stopFirst) {
    List<String> answers = new ArrayList<>();
    runner
        .withPropertyValues("spring.datasource.url=" + login.url())
        .withBean("answers", List.class, () -> answers)
        .withBean(LastQuery.class)
        .run(
            context -> {
              if (stopFirst) {
                context.stop();
              }
            });
    assertThat(answers).containsExactly(login.user());
  }

  record LastQuery(DataSource source, @Qualifier("answers") List<String> answers)
      implements DisposableBean {
    @Override
    public void destroy() {
      answers.add(TenantAutoConfigurationTest.user(source));
    }
  }

  @Test
  void stopLeavesARegistryOfTheApplicationsOwnRunning() {
    runner
        .withPropertyValues("spring.datasource.url=" + login.url())
        .withBean(PoolRegistry.class, () -> PoolRegistry.builder().build())
        .run(
            context -> {
              context.stop();
              assertServedByRockpool(context);
            });
  }

  @Test
  void credentialsComeFromPropertiesOrConnectionDetails() {
    runner
        .withPropertyValues(
            "spring.datasource.url=" + login.bareJdbcUrl(),
            "spring.datasource.username=" + login.user(),
            "spring.datasource.password=" + login.password())
        .run(context -> assertServedByRockpool(context));
    runner
        .withBean(
            JdbcConnectionDetails.class,
            () -> new Details(login.bareJdbcUrl(), login.user(), login.password()))
        .run(context -> assertServedByRockpool(context));
  }

  record Details(String getJdbcUrl, String getUsername, String getPassword)
      implements JdbcConnectionDetails {}

  @Test
  void catalogCredentialsAreNeverLentToATenant() {
    runner
        .withPropertyValues(
            "spring.datasource.url=" + login.bareJdbcUrl(),
            "spring.datasource.username=" + login.user(),
            "spring.datasource.password=" + login.password())
        .withBean(TenantDirectory.class, () -> id -> login.bareJdbcUrl() + "?user=" + login.user())
        .run(
            context ->
                assertThatThrownBy(
                        () ->
                            context
                                .getBean(Tenants.class)
                                .call("a", () -> value(context, "select 1")))
                    .hasStackTraceContaining("password"));
  }

  @Test
  void otherDriversAndChosenPoolsAreLeftToBoot() {
    runner
        .withPropertyValues(
            "spring.datasource.url=jdbc:other:db",
            "spring.datasource.driver-class-name=org.postgresql.Driver")
        .run(context -> assertThat(context).hasSingleBean(HikariDataSource.class));
    runner
        .withPropertyValues(
            "spring.datasource.url=" + login.jdbcUrl(),
            "spring.datasource.type=" + HikariDataSource.class.getName())
        .run(context -> assertThat(context).hasSingleBean(HikariDataSource.class));
  }

  @Test
  void flywayWithAUrlOfItsOwnStillMigratesAtStartup() {
    Tenant own = server.newTenant();
    withFlyway
        .withBean(TenantDirectory.class, () -> id -> null)
        .withPropertyValues("spring.flyway.url=" + own.jdbcUrl())
        .run(context -> assertThat(context).hasNotFailed());
    assertThat(server.value(Long.class, "select count(*) from " + own.user() + ".item")).isZero();
  }

  @Test
  void flywayFitsABudgetOfTwoOrWithoutItsTransactionalLockOfOne() {
    for (int budget : List.of(2, 1)) {
      Tenant own = server.newTenant();
      withFlyway
          .withBean(TenantDirectory.class, () -> id -> own.url())
          .withPropertyValues(
              "rockpool.max-connections=" + budget,
              "spring.flyway.postgresql.transactional-lock=" + (budget > 1))
          .run(
              context ->
                  assertThat(
                          context.getBean(TenantMigrations.class).migrate("a").migrationsExecuted)
                      .isOne());
    }
  }

  @Test
  void flywayPinnedToAnotherSchemaRefusesASchemaTenant() {
    Tenant own = server.newTenantWithDatabase();
    withFlyway
        .withBean(TenantDirectory.class, () -> id -> own.url() + "?currentSchema=" + id)
        .withPropertyValues("spring.flyway.default-schema=public")
        .run(
            context ->
                assertThatThrownBy(() -> context.getBean(TenantMigrations.class).migrate("a"))
                    .hasMessageContaining("spring.flyway.default-schema"));
  }

  @Test
  void propertiesAndEnvironmentVariablesReachTheRegistry() {
    Map<String, Object> variables =
        Map.of(
            "NTNT_POSTGRES_MAX_SHARED_POOLS",
            "7",
            "NTNT_DB_POOL_SIZE",
            "9",
            "ROCKPOOL_MAX_CONNECTIONS_PER_SERVER",
            "30",
            "ROCKPOOL_WHEN_FULL",
            "overflow",
            "ROCKPOOL_ACQUIRE_TIMEOUT",
            "5 seconds",
            "ROCKPOOL_POOL_SIZE",
            "8",
            "ROCKPOOL_ALLOWED_HOSTS",
            "db.invalid 127.0.0.1");
    String name = StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME;
    runner
        .withInitializer(
            context -> {
              MutablePropertySources sources = context.getEnvironment().getPropertySources();
              sources.replace(name, new SystemEnvironmentPropertySource(name, variables));
              sources.addLast(
                  new MapPropertySource(
                      "servers",
                      Map.of(
                          "rockpool.servers[" + server.address() + "]",
                          20,
                          "rockpool.max-connections-per-server",
                          31)));
            })
        .withPropertyValues(
            "spring.datasource.url=" + login.url(),
            "rockpool.pool-size=5",
            "rockpool.driver-properties.ApplicationName=shop",
            "rockpool.databases." + login.database() + ".pool-size=3")
        .withBean(RockpoolCustomizer.class, () -> builder -> builder.maxConnections(40))
        .run(
            context -> {
              assertThat(value(context, "show application_name")).isEqualTo("shop");
              PoolRegistry pools = context.getBean(PoolRegistry.class);
              RegistryStats stats = pools.stats();
              assertThat(stats.limits()).isEqualTo(new RegistryStats.Limits(7, 5, 30, 40));
              assertThat(stats.perServer().get(0).limit()).isEqualTo(20);
              assertThat(stats.perPool().get(0).limit()).isEqualTo(3);
              assertThatThrownBy(
                      () -> pools.dataSource(login.url().replace("127.0.0.1", "localhost")))
                  .hasMessageContaining("allowedHosts");
            });
  }

  @Test
  void hostRulesApplyToTenantsButNotToTheApplicationsOwnUrl() {
    for (String rule : List.of("public-hosts-only=true", "denied-hosts=127.0.0.0/8")) {
      runner
          .withPropertyValues("spring.datasource.url=" + login.url(), "rockpool." + rule)
          .run(
              context -> {
                assertServedByRockpool(context);
                assertThatThrownBy(() -> context.getBean(PoolRegistry.class).connect(login.url()))
                    .hasFieldOrPropertyWithValue("SQLState", "08004");
              });
    }
  }

  @Test
  void statementTimeoutAndTimeZoneApplyUnlessTheDatabaseHasItsOwn() {
    Tenant own = server.newTenant();
    server.execute("alter role " + own.user() + " set timezone = 'Pacific/Chatham'");
    ApplicationContextRunner limited =
        runner.withPropertyValues(
            "spring.datasource.url=" + own.url(),
            "rockpool.statement-timeout=70s",
            "rockpool.server-time-zone=true");
    String both =
        "select current_setting('statement_timeout') || ' ' || current_setting('timezone')";
    limited.run(context -> assertThat(value(context, both)).isEqualTo("70s Pacific/Chatham"));
    String database = "rockpool.databases." + own.database();
    limited
        .withPropertyValues(
            database + ".statement-timeout=80s", database + ".server-time-zone=false")
        .run(
            context ->
                assertThat(value(context, both)).startsWith("80s").doesNotContain("Chatham"));
  }

  @Test
  void badSettingStopsStartupWithItsName() {
    runner
        .withPropertyValues("rockpool.pool-size=0")
        .run(context -> assertThat(context).getFailure().hasStackTraceContaining("poolSize"));
  }

  @Test
  void everyBuilderSettingHasAPropertyWithIdeMetadata() throws Exception {
    List<String> properties =
        Arrays.stream(RockpoolProperties.class.getRecordComponents())
            .map(RecordComponent::getName)
            .toList();
    String metadata =
        new ClassPathResource("META-INF/spring-configuration-metadata.json")
            .getContentAsString(StandardCharsets.UTF_8);
    for (Method setting : PoolRegistry.Builder.class.getMethods()) {
      String name = setting.getName();
      if (setting.getReturnType() == PoolRegistry.Builder.class
          && !List.of("environment", "perTarget").contains(name)) {
        assertThat(properties).contains(name);
        assertThat(metadata).contains("\"rockpool." + DataObjectPropertyName.toDashedForm(name));
      }
    }
    assertThat(metadata).contains("Most pools to keep", "rockpool.tenants.refresh-after");
  }

  static void assertServedByRockpool(ApplicationContext context) {
    assertThat(value(context, "select current_user")).isEqualTo(login.user());
    assertThat(context.getBean(PoolRegistry.class).stats().pools()).isOne();
  }

  static String value(ApplicationContext context, String sql) {
    return JdbcClient.create(context.getBean(DataSource.class))
        .sql(sql)
        .query(String.class)
        .single();
  }
}
