package io.rockpool.spring.shop;

import static io.rockpool.spring.shop.ShopFixture.A;
import static io.rockpool.spring.shop.ShopFixture.B;
import static io.rockpool.spring.shop.ShopFixture.catalogLogin;
import static io.rockpool.spring.shop.ShopFixture.context;
import static io.rockpool.spring.shop.ShopFixture.desk;
import static io.rockpool.spring.shop.ShopFixture.register;
import static io.rockpool.spring.shop.ShopFixture.server;
import static io.rockpool.spring.shop.ShopFixture.tenants;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.micrometer.core.instrument.MeterRegistry;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.Tenant;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.sql.Connection;
import org.junit.jupiter.api.Test;

class WebTest {
  static final HttpClient client = HttpClient.newHttpClient();

  @Test
  void filterSetsTheTenantForOneRequestOnly() throws Exception {
    assertThat(get("/parent?tenant=" + A).body()).isEqualTo(A);
    assertThat(get("/later?tenant=" + B).body()).isEqualTo(B + "," + B);
    assertThat(get("/parent?tenant=nobody").statusCode()).isEqualTo(404);
    assertThat(get("/parent").statusCode()).isEqualTo(500);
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
    String port = context.getEnvironment().getProperty("local.server.port");
    URI uri = URI.create("http://127.0.0.1:" + port + path);
    return client.send(HttpRequest.newBuilder(uri).build(), HttpResponse.BodyHandlers.ofString());
  }
}
