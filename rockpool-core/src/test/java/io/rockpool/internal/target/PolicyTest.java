package io.rockpool.internal.target;

import static io.rockpool.internal.target.Refusals.refused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.rockpool.internal.pgjdbc.LoginProperties;
import io.rockpool.internal.pgjdbc.TrustStoreFactory;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.postgresql.core.SocketFactoryFactory;

/** Nothing here resolves a name or opens a socket. */
class PolicyTest {
  private static final Policy DEFAULT = new Policy(List.of(), Set.of(), false);
  private static final Policy AMBIENT = new Policy(List.of(), Set.of(), true);

  @Test
  void namesAndWildcardsAdmitOnlyWhatTheySay() throws SQLException {
    Policy policy =
        hosts("DB.example.com", "*.eu.example.com", "pg-*.example.org", "x.test:6432", "192.0.2.1");
    for (String host :
        List.of(
            "db.example.com:1",
            "db.example.com.",
            "a.b.eu.example.com",
            "pg-7.example.org",
            "x.test:6432",
            "192.0.2.1",
            "[::ffff:192.0.2.1]")) {
      policy.check(target(host, ""));
    }
    for (String host :
        List.of(
            "xdb.example.com",
            "db.example.com.other.test",
            "eu.example.com",
            "neu.example.com",
            "pg-7.other.example.org",
            "[2001:db8::1%25a.eu.example.com]",
            "x.test",
            "192.0.2.10",
            "zorb")) {
      assertThat(refused(() -> policy.check(target(host, "")))).contains("allowedHosts");
    }
  }

  @Test
  void everyHostIsCheckedAfterOverrides() {
    Policy policy = hosts("a.test");
    assertThat(refused(() -> policy.check(target("a.test,b.test", "")))).contains("host 2");
    assertThat(refused(() -> policy.check(target("a.test", "host=b.test"))))
        .contains("allowedHosts");
  }

  @Test
  void rangesJudgeLiteralsAtOnce() throws SQLException {
    Policy policy = hosts("192.0.2.128/25", "2001:db8::/33", "::ffff:198.51.100.0/120");
    for (String host : List.of("192.0.2.128", "[2001:db8:7fff::1]", "198.51.100.9")) {
      policy.check(target(host, ""));
    }
    for (String host : List.of("192.0.2.127", "[2001:db8:8000::1]", "[::ffff:192.0.2.1]")) {
      assertThat(refused(() -> policy.check(target(host, "")))).contains("allowedHosts");
    }
  }

  @Test
  void rangesJudgeNamesAndOddNumbersByTheAddressDialled() throws Exception {
    Policy policy = hosts("192.0.2.0/24", "named.test");
    for (String host : List.of("db.test", "2130706433", "127.1", "0x7f.0.0.1", "192.0.02.1")) {
      Address written = Address.parse(host);
      policy.check(target(host, ""));
      policy.checkDialled(written, Address.literal("192.0.2.7"));
      assertThat(refused(() -> policy.checkDialled(written, InetAddress.getLoopbackAddress())))
          .contains("allowedHosts");
    }
    policy.checkDialled(Address.parse("named.test"), InetAddress.getLoopbackAddress());
  }

  @Test
  void mappedAndWildcardAddressesDoNotSlipThroughARange() throws Exception {
    byte[] bytes = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -1, -1, (byte) 192, 0, 2, 1};
    InetAddress mapped = Inet6Address.getByAddress(null, bytes, 0);
    Address written = Address.parse("db.test");
    hosts("192.0.2.0/24").checkDialled(written, mapped);
    refused(() -> hosts("::/0").checkDialled(written, mapped));
    refused(() -> hosts("0.0.0.0/2").checkDialled(written, Address.literal("0.0.0.0")));
  }

  @Test
  void badSettingsAreRefusedByName() {
    for (String rule :
        List.of(
            "",
            "*example.com",
            "10.0.*",
            "*.0.0.1",
            "*.*.test",
            "10.0.0.0/33",
            "10/8",
            "a.test:0",
            "a.test,b.test",
            "postgres://u:Kvq7@h/d")) {
      assertThatIllegalArgumentException()
          .as(rule)
          .isThrownBy(() -> hosts(rule))
          .withMessageContaining("allowedHosts")
          .withMessageNotContaining("Kvq7");
    }
    for (String name : List.of("socketfactory", "service")) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> new Policy(List.of(), Set.of(name), false))
          .withMessageContaining("trustedParameters");
    }
  }

  @Test
  void riskyParametersWorkOnlyByOptIn() throws SQLException {
    String names =
        "socketFactory sslfactory sslhostnameverifier sslpasswordcallback xmlFactoryFactory"
            + " authenticationPluginClassName connectExecutor socketFactoryArg sslfactoryarg"
            + " connectExecutorArg classLoaderStrategy=driver sslcert sslkey cloudSqlInstance"
            + " preferQueryMode=simple allowEncodingChanges=true localSocketAddress"
            + " maxResultBuffer maxSendBufferSize receiveBufferSize sendBufferSize"
            + " preparedStatementCacheQueries preparedStatementCacheSizeMiB scramMaxIterations"
            + " databaseMetadataCacheFields databaseMetadataCacheFieldsMiB datatype.*";
    for (String entry : names.split(" ", -1)) {
      String name = entry.split("=", -1)[0];
      Target target =
          target("h", (entry.contains("=") ? entry : entry + "=9").replace("*", "Zorb"));
      assertThat(refused(() -> AMBIENT.check(target))).contains(name, "trustedParameters");
      assertThat(properties(new Policy(List.of(), Set.of(name), false), target))
          .containsAllEntriesOf(target.parameters());
    }
  }

  @Test
  void aLoginCarriesNoAmbientIdentityByDefault() throws SQLException {
    Target target = target("a.test,[2001:db8::1]:6432", "gssencmode=prefer");
    assertThat(LoginProperties.of(DEFAULT, target, target.hosts().get(1), "pw"))
        .isEqualTo(
            Map.of(
                "user", "u",
                "password", "pw",
                "PGDBNAME", "d",
                "PGHOST", "2001:db8::1",
                "PGPORT", "6432",
                "sslcert", "",
                "sslkey", "",
                "gssEncMode", "disable",
                "requireAuth", "!gss,!sspi"));
    assertThat(LoginProperties.of(AMBIENT, target, target.hosts().get(0), "pw"))
        .containsEntry("gssEncMode", "prefer")
        .doesNotContainKeys("sslcert", "sslkey", "requireAuth");
  }

  @Test
  void aStringCannotSwitchKerberosBackOn() throws SQLException {
    assertThat(properties(DEFAULT, target("h", "require_auth=gss,scram-sha-256")))
        .containsEntry("requireAuth", "scram-sha-256");
    assertThat(properties(DEFAULT, target("h", "require_auth=!md5")))
        .containsEntry("requireAuth", "none,password,scram-sha-256");
    for (String query : List.of("require_auth=gss,sspi", "gssencmode=require")) {
      assertThat(refused(() -> DEFAULT.check(target("h", query)))).contains("ambientCredentials");
      AMBIENT.check(target("h", query));
    }
  }

  @Test
  void systemTrustDoesNotBringTheJvmsKeyStoreAlong() throws SQLException {
    Target target = target("h", "sslrootcert=system");
    assertThat(SocketFactoryFactory.getSslSocketFactory(properties(DEFAULT, target)))
        .isInstanceOf(TrustStoreFactory.class);
    assertThat(LoginProperties.of(AMBIENT, target, target.hosts().get(0), "pw"))
        .containsEntry("sslfactory", Policy.JVM_TRUST_FACTORY);
  }

  @Test
  void pgpassIsReadOnlyByOptIn(@TempDir Path directory) throws Exception {
    Path file = Files.writeString(directory.resolve("pgpass"), "b:5432:d:u:Kvq7\n");
    Target target = target("a,b", "");
    Address listed = target.hosts().get(1);
    System.setProperty("org.postgresql.pgpassfile", file.toString());
    try {
      assertThat(LoginProperties.of(DEFAULT, target, listed, null)).doesNotContainKey("password");
      assertThat(LoginProperties.of(AMBIENT, target, listed, null))
          .containsEntry("password", "Kvq7");
      assertThat(LoginProperties.of(AMBIENT, target, listed, "own"))
          .containsEntry("password", "own");
      assertThat(properties(AMBIENT, target)).doesNotContainKey("password");
    } finally {
      System.clearProperty("org.postgresql.pgpassfile");
    }
  }

  @Test
  void aRootCertificateMustBeASmallRegularFile(@TempDir Path directory) throws Exception {
    Path small = Files.writeString(directory.resolve("small"), "x");
    assertThat(properties(DEFAULT, rootCertificate(small)))
        .containsEntry("sslrootcert", small.toString());
    for (Path path :
        List.of(
            directory,
            directory.resolve("Zorb"),
            Files.createFile(directory.resolve("empty")),
            Files.write(directory.resolve("large"), new byte[1 << 20]))) {
      DEFAULT.check(rootCertificate(path));
      assertThat(refused(() -> properties(DEFAULT, rootCertificate(path)))).contains("sslrootcert");
    }
  }

  private static Target rootCertificate(Path path) throws SQLException {
    return Access.parse("host=h sslrootcert='" + path.toString().replace("\\", "\\\\") + "'")
        .target();
  }

  private static Properties properties(Policy policy, Target target) throws SQLException {
    return LoginProperties.of(policy, target, target.hosts().get(0), null);
  }

  private static Policy hosts(String... rules) {
    return new Policy(List.of(rules), Set.of(), false);
  }

  private static Target target(String hosts, String query) throws SQLException {
    return Access.parse("postgres://u@" + hosts + "/d?" + query).target();
  }
}
