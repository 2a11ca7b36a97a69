package io.rockpool.spring.shop;

import static io.rockpool.spring.shop.ShopFixture.A;
import static io.rockpool.spring.shop.ShopFixture.B;
import static io.rockpool.spring.shop.ShopFixture.PATIENCE;
import static io.rockpool.spring.shop.ShopFixture.catalog;
import static io.rockpool.spring.shop.ShopFixture.catalogLogin;
import static io.rockpool.spring.shop.ShopFixture.context;
import static io.rockpool.spring.shop.ShopFixture.desk;
import static io.rockpool.spring.shop.ShopFixture.migrations;
import static io.rockpool.spring.shop.ShopFixture.register;
import static io.rockpool.spring.shop.ShopFixture.server;
import static io.rockpool.spring.shop.ShopFixture.tenants;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.micrometer.core.instrument.MeterRegistry;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.Tenant;
import java.net.CookieManager;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.sql.Connection;
import java.util.List;
import org.junit.jupiter.api.Test;

class WebTest {
  static final HttpClient client = HttpClient.newHttpClient();

  @Test
  void filterSetsTheTenantForOneRequestOnly() throws Exception {
    assertThat(get("/parent?tenant=" + A).body()).isEqualTo(A);
    assertThat(get("/later?tenant=" + B).body()).isEqualTo(B + "," + B);
    assertThat(get("/parent?tenant=nobody").statusCode()).isEqualTo(404);
  }

  @Test
  void requestThatNeedsATenantAndNamesNoneGets400() throws Exception {
    assertThat(get("/parent").statusCode()).isEqualTo(400);
    assertThat(get("/broken").statusCode()).isEqualTo(500);
    assertThat(get("/broken?tenant=" + A).statusCode()).isEqualTo(500);
  }

  @Test
  void drainingTenantGets503WithRetryAfter() throws Exception {
    String leaving = register(server.newTenantWithDatabase());
    migrations.migrate(leaving);
    tenants.offboard(
        leaving,
        PATIENCE,
        () -> {
          for (String path : List.of("/parent", "/later")) {
            HttpResponse<String> response = get(path + "?tenant=" + leaving);
            assertThat(response.statusCode()).isEqualTo(503);
            assertThat(response.headers().firstValue("Retry-After")).hasValue("1");
            assertThat(response.body()).doesNotContain(server.address());
          }
        });
  }

  @Test
  void sessionsLiveInTheCatalogAndTheTenantIsInTheMdc() throws Exception {
    HttpClient browser = HttpClient.newBuilder().cookieHandler(new CookieManager()).build();
    assertThat(get(browser, "/visits").body()).isEqualTo("1 null");
    assertThat(get(browser, "/visits?tenant=" + A).body()).isEqualTo("2 " + A);
    assertThat(get(browser, "/visits").body()).isEqualTo("3 null");
    assertThat(catalog.sql("select count(*) from spring_session").query(int.class).single())
        .isOne();
  }

  @Test
  void migrationEndpointsReportOnATenantOnlyWhenOneIsSet() throws Exception {
    for (String endpoint : List.of("flyway", "liquibase")) {
      HttpResponse<String> response = get("/actuator/" + endpoint);
      assertThat(response.statusCode()).isEqualTo(200);
      assertThat(response.body()).contains(endpoint + "Beans\":{}");
    }
    assertThat(get("/actuator/flyway?tenant=" + A).body()).contains("V1__items.sql", "SUCCESS");
  }

  @Test
  void switchUnderOpenInViewReachesTheNewTenantWithLazyLoading() throws Exception {
    assertThat(get("/inside?first=" + A + "&second=" + B).body()).isEqualTo(A + "," + B);
    assertThat(get("/around?tenant=" + A + "&other=" + B).body()).isEqualTo(A + "," + B + "," + A);
  }

  @Test
  void healthChecksTheCatalogAndStaysUpWithATenantDown() throws Exception {
    Tenant tenant = server.newTenant();
    String down;
    try (Relay relay = Relay.to(server)) {
      down = register(tenant.via(relay));
    }
    assertThatThrownBy(() -> tenants.call(down, desk::user)).hasStackTraceContaining("127.0.0.1");

    HttpResponse<String> health = get("/actuator/health");
    assertThat(health.statusCode()).isEqualTo(200);
    assertThat(health.body())
        .contains("catalogDataSource", "PostgreSQL", "\"unreachableServers\":1");
  }

  @Test
  void endpointShowsServersPoolsWaitersAndHoldersButNoSecret() throws Exception {
    Tenant tenant = server.newTenant();
    try (Connection held = tenants.call(register(tenant), tenants.dataSource()::getConnection)) {
      assertThat(get("/actuator/rockpool").body())
          .contains(server.address(), tenant.user(), "\"waiters\":0", "heldFor")
          .contains("\"thread\":\"" + Thread.currentThread().getName())
          .doesNotContain(tenant.password(), catalogLogin.password());
      assertThat(held.isClosed()).isFalse();
    }
  }

  @Test
  void metricsNeedNoFurtherSetup() {
    tenants.call(A, desk::user);
    MeterRegistry meters = context.getBean(MeterRegistry.class);
    assertThat(meters.get("rockpool.pools.max").gauge().value()).isEqualTo(1000);
  }

  static HttpResponse<String> get(String path) throws Exception {
    return get(client, path);
  }

  static HttpResponse<String> get(HttpClient client, String path) throws Exception {
    String port = context.getEnvironment().getProperty("local.server.port");
    URI uri = URI.create("http://127.0.0.1:" + port + path);
    return client.send(HttpRequest.newBuilder(uri).build(), HttpResponse.BodyHandlers.ofString());
  }
}
