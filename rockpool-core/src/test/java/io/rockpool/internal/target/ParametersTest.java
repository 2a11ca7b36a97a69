package io.rockpool.internal.target;

import static io.rockpool.internal.target.Refusals.malformed;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.postgresql.PGProperty;

class ParametersTest {
  private static final String URI = "postgres://h/d?";
  private static final String JDBC = "jdbc:postgresql://h/d?";

  /** Fails when a new pgjdbc brings a property on which nobody has decided yet. */
  @Test
  void everyDriverPropertyIsDecidedAndTakesTheDriversOwnValues() {
    for (PGProperty property : PGProperty.values()) {
      String name = property.getName();
      assertThat(Parameters.isKnown(name)).as(name).isTrue();
      Syntax syntax = Parameters.get(name).syntax();
      if (property.getDefaultValue() != null) {
        assertThat(syntax.read(property.getDefaultValue())).as(name).isNotNull();
      }
      for (String choice : Objects.requireNonNullElse(property.getChoices(), new String[0])) {
        assertThat(syntax.read(choice)).as(name + "=" + choice).isNotNull();
      }
    }
  }

  @Test
  void badValuesAreRefusedByNameAndNeverQuoted() {
    for (String pair :
        List.of(
            "sslmode=",
            "ssl=Kvq7",
            "readOnly=yes",
            "connectTimeout=Kvq7",
            "socketTimeout=2147484",
            "defaultRowFetchSize=-1",
            "prepareThreshold=99999999999999999999",
            "requireAuth=Kvq7",
            "requireAuth=md5,!gss",
            "binaryTransferEnable=int4,Kvq7",
            "assumeMinServerVersion=Kvq7",
            "maxResultBuffer=Kvq7",
            "sslNegotiation=Kvq7",
            "replication=database",
            "passfile=Kvq7",
            "oauth_client_secret=Kvq7")) {
      assertThat(malformed(JDBC + pair)).contains(pair.substring(0, pair.indexOf('=')));
    }
  }

  @Test
  void anUnknownNameIsGivenByPositionAndNeighbour() {
    assertThat(malformed(JDBC + "user=u&sslMode=Kvq7")).contains("position 2", "is sslmode");
    assertThat(malformed("host=h port=1 db_name=d")).contains("position 3", "is dbname");
  }

  @Test
  void valuesHaveOneSpelling() throws SQLException {
    assertThat(parameters(JDBC + "targetServerType=master&readOnly=TRUE&socketTimeout=007"))
        .containsExactly(
            entry("readOnly", "true"),
            entry("socketTimeout", "7"),
            entry("targetServerType", "primary"));
    assertThat(parameters(URI + "connect_timeout=-1&schema=a%22b&statement_cache_size=0"))
        .containsExactly(
            entry("connectTimeout", "0"),
            entry("currentSchema", "\"a\"\"b\""),
            entry("prepareThreshold", "0"));
    assertThat(parameters(URI + "application_name=a&fallback_application_name=b"))
        .containsExactly(entry("ApplicationName", "a"));
    assertThat(parameters(URI + "loginTimeout=5&pgbouncer=false&options=")).isEmpty();
  }

  @Test
  void anotherToolsDefaultDoesNotUndoAnExplicitValue() throws SQLException {
    assertThat(parameters(URI + "pgbouncer=true&statement_cache_size=100"))
        .containsExactly(entry("prepareThreshold", "0"));
    assertThat(parameters(URI + "statement_cache_size=0&pgbouncer=false"))
        .containsExactly(entry("prepareThreshold", "0"));
  }

  @Test
  void tlsIsNeverWeakerThanAskedFor() throws SQLException {
    assertThat(sslmode(URI + "sslmode=verify-full&ssl=true")).isEqualTo("verify-full");
    assertThat(sslmode(URI + "sslmode=disable&ssl=true")).isEqualTo("require");
    assertThat(sslmode(URI + "sslmode=require&ssl=false")).isEqualTo("require");
    assertThat(sslmode(URI + "ssl=true&sslrootcert=ca.pem")).isEqualTo("verify-ca");
    assertThat(sslmode(URI + "sslmode=no-verify&sslrootcert=ca.pem")).isEqualTo("require");
    assertThat(sslmode(JDBC + "ssl=true&sslmode=require")).isEqualTo("require");
    assertThat(sslmode(JDBC + "ssl=false")).isNull();
    assertThat(malformed(URI + "sslrootcert=system&sslmode=require")).contains("verify-full");
  }

  @Test
  void sizeIsLimitedTo16KiBOfUtf8() throws SQLException {
    String start = URI + "password=";
    int room = 16 * 1024 - start.length();
    assertThat(Access.parse(start + "x".repeat(room)).password()).hasSize(room);
    assertThat(malformed(start + "x".repeat(room + 1))).contains("16 KiB");
    assertThat(malformed(start + "\u00e9".repeat(room / 2 + 1))).contains("16 KiB");
    assertThat(malformed(" ".repeat(1 << 20))).contains("16 KiB");
  }

  @Test
  void hostsAreLimitedTo32() throws SQLException {
    for (String form :
        List.of("postgres://#/d", "jdbc:postgresql://#/d", "host=#", URI + "host=#")) {
      assertThat(Access.parse(form.replace("#", "h,".repeat(31) + "h")).target().hosts())
          .hasSize(32);
      assertThat(malformed(form.replace("#", "h,".repeat(32) + "h"))).contains("32");
    }
  }

  @Test
  void aDatabaseHasOneSpellingThoughTheServerTruncatesNames() throws SQLException {
    assertThat(Access.parse("host=h dbname=" + "d".repeat(63)).target().database()).hasSize(63);
    assertThat(malformed("host=h dbname=" + "\u00e9".repeat(32))).contains("63 bytes");
    assertThat(malformed("host=h user=" + "u".repeat(64))).contains("defaults to the user");
    assertThat(malformed("host=h dbname=a\ud800")).contains("surrogate");
    assertThat(Access.parse("host=h dbname=d user=" + "u".repeat(99)).target().user()).hasSize(99);
  }

  private static String sslmode(String input) throws SQLException {
    return parameters(input).get("sslmode");
  }

  private static Map<String, String> parameters(String input) throws SQLException {
    return Access.parse(input).target().parameters();
  }
}
