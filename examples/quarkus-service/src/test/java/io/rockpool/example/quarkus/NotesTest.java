package io.rockpool.example.quarkus;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Metrics;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.quarkus.test.common.QuarkusTestResource;
import io.quarkus.test.common.QuarkusTestResourceLifecycleManager;
import io.quarkus.test.common.http.TestHTTPResource;
import io.quarkus.test.junit.QuarkusTest;
import io.rockpool.Drain;
import io.rockpool.PoolRegistry;
import io.rockpool.tenant.IsolationCheck;
import io.rockpool.tenant.Tenants;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import jakarta.inject.Inject;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;

@QuarkusTest
@QuarkusTestResource(NotesTest.Postgres.class)
class NotesTest {
  public static class Postgres implements QuarkusTestResourceLifecycleManager {
    private PostgresServer server;

    @Override
    public Map<String, String> start() {
      server = PostgresServer.builder().start();
      Tenant login = server.newTenantWithDatabase();
      try (Connection connection = login.open();
          InputStream schema = Postgres.class.getResourceAsStream("/schema.sql")) {
        connection.createStatement().execute(new String(schema.readAllBytes(), UTF_8));
      } catch (SQLException | IOException e) {
        throw new IllegalStateException(e);
      }
      return Map.of("database.url", login.url(), "quarkus.http.test-port", "0");
    }

    @Override
    public void stop() {
      server.close();
    }
  }

  private static final HttpClient client = HttpClient.newHttpClient();

  @TestHTTPResource URI root;
  @Inject Tenants tenants;
  @Inject PoolRegistry pools;
  @Inject DataSource source;

  @Test
  void tenantsKeepTheirOwnNotesAndAFailedRequestAddsNone() throws Exception {
    send(204, "/notes", "acme", "kelp\ncrab");
    send(204, "/notes", "zenith", "reef");
    send(400, "/notes", "acme", "lost\n \n");

    assertThat(send(200, "/notes", "acme", null).body()).isEqualTo("kelp\ncrab");
    assertThat(send(200, "/notes", "zenith", null).body()).isEqualTo("reef");
  }

  @Test
  void aTenantThatIsUnknownMissingOrOutOfReachHasItsStatus() throws Exception {
    send(404, "/notes", "nobody", null);
    send(400, "/notes", null, null);
    send(200, "/notes", "acme", null);
    try (Drain drain = pools.drainAll(Duration.ofSeconds(10))) {
      assertThat(send(503, "/notes", "acme", null).headers().firstValue("Retry-After")).isPresent();
      assertThat(send(503, "/notes", "acme", "late").body()).isEmpty();
    }
  }

  @Test
  void healthAndMetersShowTheRegistry() throws Exception {
    MeterRegistry meters = new SimpleMeterRegistry();
    Metrics.addRegistry(meters);
    send(200, "/notes", "acme", null);

    assertThat(send(200, "/q/health/ready", null, null).body()).contains("rockpool", "waiters");
    assertThat(meters.get("rockpool.borrows").functionCounter().count()).isPositive();
  }

  @Test
  void theSchemaIsolatesTenants() throws SQLException {
    tenants.run("acme", () -> IsolationCheck.ofRows().except("tenant").verify(source));
  }

  /** Sends a POST if there is a body, and otherwise a GET. */
  private HttpResponse<String> send(int status, String path, String tenant, String body)
      throws Exception {
    HttpRequest.Builder request = HttpRequest.newBuilder(root.resolve(path));
    if (tenant != null) {
      request.header("X-Tenant", tenant);
    }
    if (body != null) {
      request.POST(HttpRequest.BodyPublishers.ofString(body));
    }
    var response = client.send(request.build(), HttpResponse.BodyHandlers.ofString());
    assertThat(response.statusCode()).as(response.body()).isEqualTo(status);
    return response;
  }
}
