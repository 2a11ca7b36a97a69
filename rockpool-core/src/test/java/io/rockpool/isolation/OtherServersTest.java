package io.rockpool.isolation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.testkit.PostgresServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Another customer's server has a role and a database with the same names as ours. */
class OtherServersTest extends Neighbours {
  private static final String READ = "select pg_backend_pid() from item";

  private static PostgresServer other;
  private static String customer;

  private String backend;

  @BeforeAll
  static void startTheOtherServer() {
    other = PostgresServer.builder().start();
    other.execute("create role %s login password '%s'".formatted(LOGIN.user(), LOGIN.password()));
    other.execute("create database %s owner %s".formatted(LOGIN.database(), LOGIN.user()));
    customer = LOGIN.withPort(other.port()).jdbcUrl();
  }

  @AfterAll
  static void stopTheOtherServer() {
    other.close();
  }

  @BeforeEach
  void warmOurs() throws SQLException {
    ServerLog.turnOn();
    outside("create table item as select 1 as id");
    pools = registries.build();
    warm(List.of(target()), sql(READ));
    backend = pooled(target(), sql(READ));
  }

  private void assertOursIsUntouched() throws SQLException {
    ServerLog log = ServerLog.fromNow();
    rounds(5, List.of(target()), sql(READ), Duration.ZERO);
    assertThat(pooled(target(), sql(READ))).as("our backend").isEqualTo(backend);
    log.assertKept(READ);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "alter role %1$s set work_mem = '5MB'",
        "alter role current_user set work_mem = '5MB'",
        "alter database %2$s set work_mem = '5MB'",
        "create table theirs ()"
      })
  void itsDdlCostsUsNoConnectionAndNoStatement(String ddl) throws SQLException {
    pooled(customer, sql(ddl.formatted(LOGIN.user(), LOGIN.database())));

    assertOursIsUntouched();
  }

  @Test
  void itsRefusedDdlCostsUsNothing() throws SQLException {
    assertThatThrownBy(() -> pooled(customer, sql("alter role all set work_mem = '5MB'")))
        .hasFieldOrPropertyWithValue("SQLState", "42501");

    assertOursIsUntouched();
  }

  @Test
  void itsOpenDdlCostsUsNothing() throws SQLException {
    try (Connection migrating = borrow(customer)) {
      migrating.setAutoCommit(false);
      run(migrating, "create table unfinished ()");

      assertOursIsUntouched();
    }
  }
}
