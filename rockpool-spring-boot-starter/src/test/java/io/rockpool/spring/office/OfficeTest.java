package io.rockpool.spring.office;

import static io.rockpool.spring.office.Office.listenerFailures;
import static io.rockpool.spring.office.Office.logins;
import static io.rockpool.spring.office.Office.server;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.context.ContextSnapshot;
import io.micrometer.context.ContextSnapshotFactory;
import io.rockpool.tenant.Tenants;
import jakarta.jms.ConnectionFactory;
import java.net.CookieManager;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.HttpHeaders;
import org.springframework.jms.core.JmsTemplate;

class OfficeTest {
  static final ConfigurableApplicationContext context = Office.start();

  final HttpClient browser = HttpClient.newBuilder().cookieHandler(new CookieManager()).build();

  @AfterAll
  static void stop() {
    context.close();
  }

  @Test
  void listenerTakesItsTenantFromTheMessageBeforeItsTransactionBegins() throws Exception {
    send("a", "for a");
    send("b", "for b");
    send("a", "spam");
    send("nobody", "lost");
    send(null, "lost");
    assertThat(listenerFailures.poll(20, SECONDS)).hasRootCauseMessage("roll back");
    assertThat(listenerFailures.poll(20, SECONDS)).hasStackTraceContaining("Unknown tenant");
    assertThat(listenerFailures.poll(20, SECONDS)).hasStackTraceContaining("@AsTenant argument");
    logins.forEach(
        (id, login) -> {
          String letters = "select string_agg(body, ',') from " + login.user() + ".letter";
          assertThat(server.value(String.class, letters)).isEqualTo("for " + id);
        });
  }

  @Test
  void beanWithNoOtherAdviceTakesItsTenantFromItsInterfacesParameter() {
    assertThat(context.getBean(Office.Desk.class).userAt("b")).isEqualTo(logins.get("b").user());
  }

  @Test
  void userLogsInAgainstTheTenantsTableAndOnlyForThatTenant() throws Exception {
    assertThat(get("/me", "b", "of-a").statusCode()).isEqualTo(401);
    ((CookieManager) browser.cookieHandler().orElseThrow()).getCookieStore().removeAll();
    assertThat(get("/me", "a", "of-a").body()).isEqualTo("ann " + logins.get("a").user());
    assertThat(get("/me", "a", null).statusCode()).isEqualTo(200);
    assertThat(get("/me", "b", null).statusCode()).isEqualTo(403);
  }

  @Test
  void pausedTenantGets503() throws Exception {
    HttpResponse<String> response = get("/me", "paused", "any");
    assertThat(response.statusCode()).isEqualTo(503);
    assertThat(response.headers().firstValue("Retry-After")).hasValue("1");
  }

  @Test
  void handlerThatCatchesEverythingCanAnswerAsTheFilterWould() throws Exception {
    assertThat(get("/visit?other=nobody", "a", "of-a").statusCode()).isEqualTo(404);
    assertThat(get("/visit?other=b", "a", "of-a").statusCode()).isEqualTo(409);
    HttpResponse<String> paused = get("/visit?other=paused", "a", "of-a");
    assertThat(paused.statusCode()).isEqualTo(503);
    assertThat(paused.headers().firstValue("Retry-After")).hasValue("1");
  }

  @Test
  void contextPropagationNeedsNoSetup() throws Exception {
    Tenants tenants = context.getBean(Tenants.class);
    ContextSnapshot ofA =
        tenants.call("a", () -> ContextSnapshotFactory.builder().build().captureAll());
    assertThat(ofA.wrap(tenants::current).call()).hasValue("a");
    assertThat(tenants.current()).isEmpty();
  }

  static void send(String tenant, String body) {
    new JmsTemplate(context.getBean(ConnectionFactory.class))
        .convertAndSend(
            "letters",
            body,
            message -> {
              if (tenant != null) {
                message.setStringProperty("tenant", tenant);
              }
              return message;
            });
  }

  HttpResponse<String> get(String path, String tenant, String password) throws Exception {
    String port = context.getEnvironment().getProperty("local.server.port");
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
            .header("X-Tenant", tenant);
    if (password != null) {
      request.header(
          "Authorization", "Basic " + HttpHeaders.encodeBasicAuth("ann", password, UTF_8));
    }
    return browser.send(request.build(), HttpResponse.BodyHandlers.ofString());
  }
}
