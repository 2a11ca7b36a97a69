package io.rockpool.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.awaitility.Awaitility.await;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class PostgresServerTest {
  private final PostgresServer server = PostgresServer.shared();

  @Test
  void everyRoleNeedsItsPassword() {
    Tenant tenant = server.newTenant();
    assertRefused(tenant.withPassword("wrong"), "28P01");
    assertRefused(server.superuser().withPassword("wrong"), "28P01");
    String verifier = "select rolpassword from pg_authid where rolname = '" + tenant.user() + "'";
    assertThat(server.value(String.class, verifier)).startsWith("SCRAM-SHA-256$4096:");
    assertThat(server.value(String.class, "show listen_addresses")).isEqualTo("127.0.0.1");
    assertThat(server.value(String.class, "show unix_socket_directories")).isEmpty();
  }

  @Test
  void tenantsHaveTablesOfTheirOwn() throws SQLException {
    List<Tenant> spread = server.newTenants(4, 2);
    assertThat(spread.stream().map(Tenant::database).distinct()).hasSize(2);
    for (Tenant tenant :
        List.of(server.newTenant(), server.newTenantWithDatabase(), spread.get(0), spread.get(2))) {
      try (Connection connection = DriverManager.getConnection(tenant.jdbcUrl());
          Statement statement = connection.createStatement()) {
        assertThat(statement.executeUpdate("create table item as select 1")).isOne();
      }
    }
  }

  @Test
  void aPeakIncludesTheSessionsThatAreThereWhenItIsRead() throws SQLException {
    Tenant tenant = server.newTenant();
    try (SessionSampler sampler = server.sample(Duration.ofHours(1), tenant);
        Connection open = tenant.open()) {
      assertThat(open.isValid(5)).isTrue();
      assertThat(sampler.peak()).isOne();
    }
  }

  @Test
  void sessionsAreCountedSampledAndTerminated() throws SQLException {
    Tenant busy = server.newTenant();
    Tenant quiet = server.newTenant();
    try (SessionSampler sampler = server.sample(Duration.ofMillis(1), busy, quiet);
        Connection first = busy.open();
        Connection second = busy.open();
        Connection third = quiet.open()) {
      assertThat(server.sessions(busy, quiet)).isEqualTo(3);
      await().until(() -> sampler.current() == 3);
      server.terminate(busy);
      assertThat(server.sessions(busy)).isZero();
      assertThat(List.of(first.isValid(5), second.isValid(5), third.isValid(5)))
          .containsExactly(false, false, true);
      assertThat(List.of(sampler.peak(), sampler.peakPerRole(), sampler.peak(quiet)))
          .containsExactly(3, 2, 1);
    }
  }

  @Test
  void aPrivateServerKeepsItsPortDataAndCertificateOverRestarts() throws SQLException {
    Tenant tenant;
    try (PostgresServer own = PostgresServer.builder().tls().setting("work_mem", "5MB").start()) {
      tenant = own.newTenant();
      SessionSampler blinded = own.sample(Duration.ofMillis(1), tenant);
      own.stop(PostgresServer.Stop.IMMEDIATE);
      assertRefused(tenant, "08001");
      blinded.close();
      assertThatIllegalStateException().isThrownBy(blinded::peak);
      own.start();
      own.restart();
      assertThat(own.value(String.class, "show work_mem")).isEqualTo("5MB");
      String verified =
          tenant.jdbcUrl().replace(Tenant.HOST, "localhost")
              + "&sslmode=verify-full&sslrootcert="
              + own.rootCertificate();
      try (Connection connection = DriverManager.getConnection(verified)) {
        assertThat(connection.isValid(5)).isTrue();
      }
    }
    assertRefused(tenant, "08001");
  }

  private static void assertRefused(Tenant tenant, String state) {
    assertThatExceptionOfType(SQLException.class)
        .isThrownBy(tenant::open)
        .extracting(SQLException::getSQLState)
        .isEqualTo(state);
  }
}
