package io.rockpool.spring.clinic;

import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.spring.WithTenant;
import io.rockpool.tenant.TenantDirectory;
import io.rockpool.tenant.Tenants;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.Id;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.boot.data.jpa.test.autoconfigure.DataJpaTest;
import org.springframework.boot.jdbc.test.autoconfigure.AutoConfigureTestDatabase;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.test.context.jdbc.Sql;

/** A test slice, whose tests Spring runs in transactions that it rolls back. */
@DataJpaTest(
    showSql = false,
    properties = {
      "spring.datasource.connection-fetch=lazy",
      "spring.liquibase.enabled=false",
      "other=b"
    })
@AutoConfigureTestDatabase(replace = AutoConfigureTestDatabase.Replace.NONE)
@WithTenant("a")
@Sql(statements = "insert into pet values ('from a script')")
class WithTenantTest {
  static final PostgresServer server = PostgresServer.shared();
  static final Map<String, Tenant> logins =
      Map.of("a", server.newTenant(), "b", server.newTenant());

  @SpringBootConfiguration
  @AutoConfigurationPackage
  static class Clinic {
    @Bean
    TenantDirectory directory() {
      return id -> logins.get(id).url();
    }
  }

  @Entity(name = "pet")
  static class Pet {
    @Id String name = "from the test";
  }

  @Autowired EntityManager pets;
  @Autowired JdbcClient jdbc;

  @BeforeAll
  static void createTables() {
    for (Tenant login : logins.values()) {
      server.execute("set role %1$s; create table %1$s.pet (name text)".formatted(login.user()));
    }
  }

  @BeforeEach
  void addPet() {
    pets.persist(new Pet());
    pets.flush();
  }

  @AfterAll
  static void nothingWasCommittedOrLeftOnTheThread(@Autowired Tenants tenants) {
    for (Tenant login : logins.values()) {
      assertThat(server.value(Long.class, "select count(*) from " + login.user() + ".pet"))
          .isZero();
    }
    assertThat(tenants.current()).isEmpty();
  }

  @Test
  void classNamesTheTenant() {
    assertSeesItsPetsAs("a");
  }

  @Test
  @WithTenant("${other}")
  void methodOverridesIt() {
    assertSeesItsPetsAs("b");
  }

  @Nested
  class Inner {
    @Test
    void nestedClassInheritsIt() {
      assertSeesItsPetsAs("a");
    }
  }

  void assertSeesItsPetsAs(String id) {
    assertThat(jdbc.sql("select current_user from pet").query(String.class).list())
        .containsExactly(logins.get(id).user(), logins.get(id).user());
  }
}
