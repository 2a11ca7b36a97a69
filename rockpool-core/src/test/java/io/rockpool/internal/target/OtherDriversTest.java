package io.rockpool.internal.target;

import static io.rockpool.internal.target.Refusals.malformed;
import static io.rockpool.internal.target.Refusals.refused;
import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Strings that were written for other drivers. Parses only. */
class OtherDriversTest {
  private static final String URI = "postgres://u@h/d?";
  private static final String JDBC = "jdbc:postgresql://h/d?user=u&";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          search_path=sales,public                     | currentSchema=sales,public
          schema_search_path=sales                     | currentSchema=sales
          statement_timeout=5000                       | options=-c statement_timeout=5000
          TimeZone=UTC&options=-c%20work_mem%3D1MB     | options=-c work_mem=1MB -c timezone=UTC
          serverTimezone=Asia/Tokyo                    | timezone=Asia/Tokyo
          serverTimezone=GMT%2B8                       | timezone=GMT-08:00
          app.Tenant=a%20b&role=r                      | options=-c role=r -c app.tenant=a\\ b
          min_messages=warning&encoding=unicode        | options=-c client_min_messages=warning
          database=e&username=v                        | dbname=e&user=v
          useSSL=true                                  | sslmode=require
          requireSSL=true&useSSL=false                 | sslmode=require
          useSSL=false&sslmode=verify-full             | sslmode=verify-full
          sslmode=verify-ca&useSSL=true                | sslmode=verify-ca
          default_query_exec_mode=simple_protocol      | prepareThreshold=0
          statement_cache_capacity=0                   | prepareThreshold=0
          prepared_statements=false                    | prepareThreshold=0
          binary_parameters=yes                        | prepareThreshold=0
          query_timeout=1500&connectionTimeoutMillis=1 | queryTimeout=2&connectTimeout=1
          sslcertmode=disable                          | sslcert=&sslkey=
          host=&hostaddr=192.0.2.1                     | host=192.0.2.1
          """)
  void whatHasAClearMeaningIsTranslated(String written, String meant) throws SQLException {
    assertThat(Access.parse(URI + written)).isEqualTo(Access.parse(JDBC + meant));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "pool_ping_timeout=1s",
        "pool_max_conns=10&pool_max_conn_lifetime=1h&default_query_exec_mode=cache_statement",
        "pool=5&timeout=5000&encoding=utf8&prepared_statements=true",
        "max=20&idleTimeoutMillis=30000&min_size=1",
        "useUnicode=true&characterEncoding=utf8&useSSL=false&allowPublicKeyRetrieval=true",
        "sslaccept=accept_invalid_certs&sslsni=1&sslcertmode=allow&ssl_min_protocol_version=TLSv1.2",
        "sslfactory=org.postgresql.ssl.NonValidatingFactory"
      })
  void whatHasNoEffectIsDropped(String written) throws SQLException {
    assertThat(Access.parse(JDBC + written)).isEqualTo(Access.parse(JDBC));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          verifyServerCertificate=true | sslmode=verify-full
          sslaccept=strict             | sslmode=verify-full
          sslinline=true               | withRootCertificate
          sslsni=0                     | sslsni
          sslnegotiation=direct        | sslmode=require
          azure.clientSecret=Kvq7      | withPasswordSupplier
          sessionVariables=Kvq7        | options
          enable_Kvq7_scan=off         | options
          pool_max_con=1               | pool_max_conns
          serverTimezone=Kvq7          | Asia/Tokyo
          hostaddr=Kvq7                | IP address
          hostaddr=192.0.2.1,192.0.2.2 | each host
          Kvq7.Zorb=a=b                | a custom setting
          """)
  void theRestIsRefusedWithWhatToWrite(String written, String advice) {
    assertThat(malformed(URI + written)).contains(advice);
  }

  @Test
  void theNonValidatingFactoryEncryptsButNeverUndoesAVerifyingMode() throws SQLException {
    String url = JDBC + "sslfactory=org.postgresql.ssl.NonValidatingFactory";
    assertThat(Access.parse(url + "&ssl=true")).isEqualTo(Access.parse(JDBC + "sslmode=require"));
    Target verifying = Access.parse(url + "&sslmode=verify-full").target();
    assertThat(
            refused(
                () -> new Policy(List.of(), List.of(), false, Set.of(), false).check(verifying)))
        .contains("sslmode");
  }

  @Test
  void aCloudSqlUrlNeedsNoHost() throws SQLException {
    assertThat(
            Access.parse("jdbc:postgresql:///d?cloudSqlInstance=shop:europe-west1:main")
                .target()
                .hosts())
        .containsExactly(new Address("shop.europe-west1.main", 5432));
  }

  @Test
  void azuresParametersReachItsPluginOnlyByOptIn() throws SQLException {
    Policy strict = new Policy(List.of(), List.of(), false, Set.of(), false);
    Target idle = Access.parse(JDBC + "azure.clientId=1").target();
    strict.check(idle);
    assertThat(refused(() -> strict.check(idle, Map.of("authenticationPluginClassName", "Plugin"))))
        .contains("azure.*");

    Target target =
        Access.parse(JDBC + "authenticationPluginClassName=Plugin&azure.Zorb=1").target();
    assertThat(target.parameters()).containsEntry("azure.Zorb", "1");
    assertThat(
            refused(
                () ->
                    new Policy(
                            List.of(),
                            List.of(),
                            false,
                            Set.of("authenticationPluginClassName"),
                            false)
                        .check(target)))
        .contains("azure.*");
    new Policy(
            List.of(), List.of(), false, Set.of("authenticationPluginClassName", "azure.*"), false)
        .check(target);
  }

  @Test
  void aPastedPropertyLineIsNotTakenForACustomSetting() {
    assertThat(malformed("spring.datasource.url=" + JDBC)).contains("variable assignment");
  }
}
