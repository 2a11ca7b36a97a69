package io.rockpool;

import static io.rockpool.ConnectionString.parse;
import static io.rockpool.ConnectionString.parseTrusted;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** One registry serves the application's own strings and its users'. Only loopback is dialled. */
class TrustedStringsTest {
  @RegisterExtension final Registries registries = new Registries();

  private final Tenant tenant = PostgresServer.shared().newTenant();

  @Test
  void anOpenTrustedPoolDoesNotLetTheSameTextInFromAUser() throws SQLException {
    PoolRegistry pools =
        registries.build(
            it -> it.publicHostsOnly().nameLookup(name -> InetAddress.getAllByName(Tenant.HOST)));
    for (String url : List.of(tenant.url(), tenant.url().replace(Tenant.HOST, "customer.test"))) {
      pools.connect(parseTrusted(url)).close();
      pools
          .connect(parseTrusted(url).withSchema("s").withParameter("preferQueryMode", "simple"))
          .close();

      assertThatThrownBy(() -> pools.connect(url))
          .hasMessageContaining("publicHostsOnly")
          .hasFieldOrPropertyWithValue("SQLState", "08004");
    }
  }

  @Test
  void deniedHostsAndPublicHostsOnlyAreReadFromTheEnvironment() {
    Map.of("ROCKPOOL_DENIED_HOSTS", "127.0.0.0/8", "ROCKPOOL_PUBLIC_HOSTS_ONLY", "true")
        .forEach(
            (name, value) ->
                assertThatThrownBy(
                        () ->
                            registries
                                .build(it -> it.environment(Map.of(name, value)))
                                .dataSource(tenant.url()))
                    .hasFieldOrPropertyWithValue("SQLState", "08004"));
  }

  @Test
  void aServiceFileFillsInWhatTheStringLeavesOut(@TempDir Path directory) throws Exception {
    Path file =
        Files.writeString(
            directory.resolve("services"),
            """
            # A comment
            [other]
            host=other.test
            [shop]\r
            host=%s
            port=%d
            dbname=%s
              user=%s
            password=%s
            application_name=from file
            [broken]
            Kvq7
            """
                .formatted(
                    Tenant.HOST,
                    tenant.port(),
                    tenant.database(),
                    tenant.user(),
                    tenant.password()));
    String url = "postgresql://?servicefile=" + file + "&service=";

    assertThat(parseTrusted(url + "shop&application_name=own"))
        .isEqualTo(parseTrusted(tenant.url() + "?application_name=own"));
    try (Database db = registries.build().connect(parseTrusted(url + "shop"))) {
      assertThat(db.query("show application_name"))
          .containsExactly(Map.of("application_name", "from file"));
    }
    assertThatThrownBy(() -> parse(url + "shop")).hasMessageContaining("parseTrusted");
    assertThatThrownBy(() -> parseTrusted(url + "absent"))
        .hasMessageContaining("no service file defines");
    assertThatThrownBy(() -> parseTrusted(url + "broken"))
        .hasMessageContaining("line 12")
        .hasMessageNotContaining("Kvq7");
  }

  @Test
  void inAServiceTheFirstOfEqualKeysWinsAndTheHeaderMayHaveAComment(@TempDir Path directory)
      throws Exception {
    Path file =
        Files.writeString(
            directory.resolve("services"),
            "[shop2]\nhost=other\n[shop] # live\nhost=first\nuser=u\nhost=second\n");

    assertThat(parseTrusted("postgresql://?service=shop&servicefile=" + file))
        .isEqualTo(parseTrusted("host=first user=u"));
  }

  @Test
  void onlyATrustedStringNamesAUnixSocket() throws SQLException {
    for (String url :
        List.of(
            "host=/var/Run dbname=d",
            "postgresql://%2Fvar%2FRun/d",
            "postgresql:///d?host=/var/Run")) {
      assertThat(parseTrusted(url).hosts())
          .containsExactly(new ConnectionString.Host("/var/Run", 5432));
      assertThatThrownBy(() -> parse(url)).hasMessageContaining("parseTrusted");
    }
    assertThatThrownBy(() -> parse("host=h").withParameter("host", "/tmp"))
        .hasMessageContaining("parseTrusted");
  }
}
