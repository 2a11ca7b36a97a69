package io.rockpool.example;

import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.tenant.IsolationCheck;
import io.rockpool.tenant.Tenants;
import io.rockpool.testkit.PostgresServer;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.sql.SQLException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.ClassUtils;

class TenantServiceTest {
  static final PostgresServer postgres = PostgresServer.shared();
  static final ConfigurableApplicationContext service =
      TenantService.start(
          postgres,
          "--server.port=0",
          "--logging.level.root=warn",
          "--spring.main.banner-mode=off");
  static final HttpClient client = HttpClient.newHttpClient();

  @AfterAll
  static void stop() {
    service.close();
  }

  @Test
  void onboardsQueriesRotatesAndOffboardsOverHttp() throws Exception {
    send(204, "PUT", "/tenants/acme", null);
    send(204, "PUT", "/tenants/umbra", null);
    String notes = "[" + send(201, "POST", "/notes?body=kelp", "acme") + "]";
    assertThat(send(200, "GET", "/notes", "acme")).isEqualTo(notes).contains("kelp");
    assertThat(send(200, "GET", "/notes", "umbra")).isEqualTo("[]");
    verify("acme", IsolationCheck.ofRows());

    String verifier = "select rolpassword from pg_authid where rolname = 'shop_acme'";
    String before = postgres.value(String.class, verifier);
    send(204, "POST", "/tenants/acme/rotate", null);
    assertThat(postgres.value(String.class, verifier)).isNotEqualTo(before);
    postgres.execute(
        "select pg_terminate_backend(pid, 10000) from pg_stat_activity where usename = 'shop_acme'");
    assertThat(send(200, "GET", "/notes", "acme")).isEqualTo(notes);

    send(204, "DELETE", "/tenants/acme", null);
    assertThat(
            postgres.value(
                Long.class, "select count(*) from pg_database where datname = 'shop_acme'"))
        .isZero();
    send(404, "GET", "/notes", "acme");
    send(200, "GET", "/notes", "umbra");

    send(204, "PUT", "/tenants/acme", null);
    assertThat(send(200, "GET", "/notes", "acme")).isEqualTo("[]");
    assertThat(send(200, "GET", "/actuator/health", null)).contains("UP");
    assertThat(send(200, "GET", "/actuator/rockpool", null))
        .contains("shop_umbra")
        .containsPattern("\"resetsByReason\":\\{[^}]*\"DDL\":");
  }

  @ParameterizedTest
  @CsvSource({"SCHEMA, schema, shop_schema_a.note", "ROWS, rows, shop.note"})
  void tenantsOfTheSharedDatabaseStayApartAndLeaveOneByOne(String kind, String name, String table)
      throws Exception {
    String leaving = name + "_a";
    String staying = name + "_b";
    send(204, "PUT", "/tenants/" + leaving + "?kind=" + kind, null);
    send(204, "PUT", "/tenants/" + staying + "?kind=" + kind, null);
    String left = "[" + send(201, "POST", "/notes?body=kelp", leaving) + "]";
    String kept = "[" + send(201, "POST", "/notes?body=crab", staying) + "]";
    assertThat(send(200, "GET", "/notes", leaving)).isEqualTo(left);
    assertThat(postgres.value(String.class, "select tenant from " + table + " where body = 'kelp'"))
        .isEqualTo(leaving);
    assertThat(send(200, "GET", "/actuator/rockpool", null))
        .contains("(schema " + table.replace(".note", ")"), "\"tenant\":\"" + staying + "\"");
    verify(leaving, IsolationCheck.ofRows());
    verify(leaving, IsolationCheck.ofSchemas());

    send(204, "POST", "/tenants/" + leaving + "/rotate", null);
    send(204, "DELETE", "/tenants/" + leaving, null);
    send(404, "GET", "/notes", leaving);
    assertThat(send(200, "GET", "/notes", staying)).isEqualTo(kept);

    send(204, "PUT", "/tenants/" + leaving + "?kind=" + kind, null);
    assertThat(send(200, "GET", "/notes", leaving)).isEqualTo("[]");
  }

  @Test
  void refusesBadAndUnknownIds() throws Exception {
    send(400, "PUT", "/tenants/a%20b", null);
    send(400, "PUT", "/tenants/acme?kind=cloud", null);
    send(404, "POST", "/tenants/nobody/rotate", null);
    send(404, "DELETE", "/tenants/nobody", null);
  }

  @Test
  void starterBringsNeitherHikariNorHibernate() {
    assertThat(ClassUtils.isPresent("com.zaxxer.hikari.HikariDataSource", null)).isFalse();
    assertThat(ClassUtils.isPresent("org.hibernate.Session", null)).isFalse();
  }

  static void verify(String tenant, IsolationCheck check) throws SQLException {
    Tenants tenants = service.getBean(Tenants.class);
    tenants.run(tenant, () -> check.verify(tenants.dataSource()));
  }

  static String send(int status, String method, String path, String tenant) throws Exception {
    String port = service.getEnvironment().getProperty("local.server.port");
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
            .method(method, HttpRequest.BodyPublishers.noBody());
    if (tenant != null) {
      request.header("X-Tenant", tenant);
    }
    HttpResponse<String> response =
        client.send(request.build(), HttpResponse.BodyHandlers.ofString());
    assertThat(response.statusCode())
        .as("%s %s: %s", method, path, response.body())
        .isEqualTo(status);
    return response.body();
  }
}
