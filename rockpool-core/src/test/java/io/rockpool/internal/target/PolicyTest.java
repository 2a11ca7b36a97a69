package io.rockpool.internal.target;

import static io.rockpool.internal.target.Refusals.refused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.internal.pgjdbc.LoginProperties;
import io.rockpool.internal.tls.TlsFactory;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Nothing here resolves a name or opens a socket. */
class PolicyTest {
  private static final Policy DEFAULT = new Policy(List.of(), List.of(), false, Set.of(), false);
  private static final Policy AMBIENT = new Policy(List.of(), List.of(), false, Set.of(), true);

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
  void publicHostsOnlyJudgesLiteralsAndResolvedAddresses() throws SQLException {
    Policy policy = new Policy(List.of(), List.of(), true, Set.of(), false);
    Address name = Address.parse("db.test");
    String inward =
        "0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.0.0.1 127.255.0.1 169.254.169.254 168.63.129.16"
            + " 172.16.0.1 172.31.255.255 192.0.0.8 192.168.1.1 198.19.0.1 224.0.0.1 255.255.255.255"
            + " :: ::1 ::10.0.0.1 ::ffff:10.0.0.1 64:ff9b::7f00:1 64:ff9b:1::1 2001::1 2002:a00:1::"
            + " fd00::1 fe80::1 fec0::1 ff02::1";
    for (String address : inward.split(" ", -1)) {
      assertThat(refused(() -> policy.check(Access.parse("host=" + address).target())))
          .contains("publicHostsOnly");
      refused(() -> policy.checkDialled(name, Address.literal(address)));
    }
    for (String address :
        "1.2.3.4 100.128.0.1 172.32.0.1 223.1.1.1 2600::1 64:ff9b::102:304".split(" ", -1)) {
      policy.check(Access.parse("host=" + address).target());
      policy.checkDialled(name, Address.literal(address));
    }
    refused(() -> policy.check(target("db.test", "hostaddr=10.0.0.1")));
  }

  @Test
  void deniedHostsHoldUnderAnyNameAndBeatAllowedOnes() throws SQLException {
    Policy policy =
        new Policy(
            List.of("*"),
            List.of("*.corp.test", "192.0.2.0/24", "198.51.100.7", "[2001:db8::7]:6432"),
            false,
            Set.of(),
            false);
    for (String host :
        List.of(
            "a.test,DB.corp.test.", "192.0.2.9", "[::ffff:198.51.100.7]", "[2001:db8:0::7]:6432")) {
      assertThat(refused(() -> policy.check(target(host, "")))).contains("deniedHosts");
    }
    Address name = Address.parse("db.test:6432");
    for (String address :
        List.of("192.0.2.9", "198.51.100.7", "64:ff9b::c000:209", "2001:db8::7", "0.0.0.0")) {
      assertThat(refused(() -> policy.checkDialled(name, Address.literal(address))))
          .contains("deniedHosts");
    }
    policy.check(target("db.test,[2001:db8::7]", ""));
    policy.checkDialled(name, Address.literal("198.51.100.8"));
  }

  @Test
  void behindATunnelTheGatewayIsJudgedAndEachGatewayIsAnotherLogin() throws SQLException {
    Policy policy = new Policy(List.of(), List.of(), true, Set.of(), false);
    Access inside = Access.parse("host=10.0.0.5");
    Access tunnelled = inside.withTunnel(tunnel("bastion.test", "k"));

    policy.check(tunnelled.target());
    assertThat(refused(() -> policy.check(inside.withTunnel(tunnel("10.0.0.1", "k")).target())))
        .contains("tunnel");
    refused(() -> hosts("bastion.test").check(tunnelled.target()));
    hosts("bastion.test", "10.0.0.0/8").check(tunnelled.target());
    assertThat(
            tunnelled
                .withUser("v")
                .withSearchPath("s")
                .withParameter("ssl", "true")
                .target()
                .gateway())
        .isEqualTo(tunnelled.target().gateway());
    assertThat(
            Stream.of(
                    inside,
                    tunnelled,
                    inside.withTunnel(tunnel("other.test", "k")),
                    inside.withTunnel(tunnel("bastion.test", "l")))
                .map(new Fingerprinter()::key))
        .doesNotHaveDuplicates();
  }

  private static TunnelAccess tunnel(String host, String secret) {
    return new TunnelAccess(
        new Gateway("ssh", "u", new Address(host, 22)), List.of(secret), gateway -> Socket::new);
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
    for (String name : List.of("socketfactory", "passfile")) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> new Policy(List.of(), List.of(), false, Set.of(name), false))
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
          target(
              "h",
              "sslmode=disable&"
                  + (entry.contains("=") ? entry : entry + "=9").replace("*", "Zorb"));
      assertThat(refused(() -> AMBIENT.check(target))).contains(name, "trustedParameters");
      assertThat(properties(new Policy(List.of(), List.of(), false, Set.of(name), false), target))
          .containsAllEntriesOf(target.parameters());
    }
  }

  @Test
  void aLoginCarriesNoAmbientIdentityByDefault() throws SQLException {
    Target target = target("a.test,[2001:db8::1]:6432", "gssencmode=prefer");
    Properties properties = login(DEFAULT, target, target.hosts().get(1), "pw");
    properties.values().removeIf(TlsFactory.class::isInstance);
    assertThat(properties)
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
    assertThat(login(AMBIENT, target, target.hosts().get(0), "pw"))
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
    assertThat(properties(DEFAULT, target).values()).anyMatch(TlsFactory.class::isInstance);
    assertThat(properties(AMBIENT, target).values()).noneMatch(TlsFactory.class::isInstance);
    assertThat(login(AMBIENT, target, target.hosts().get(0), "pw"))
        .containsEntry("sslfactory", Policy.JVM_TRUST_FACTORY);
  }

  @Test
  void pgpassIsReadOnlyByOptIn(@TempDir Path directory) throws Exception {
    Path file = Files.writeString(directory.resolve("pgpass"), "b:5432:d:u:Kvq7\n");
    Target target = target("a,b", "");
    Address listed = target.hosts().get(1);
    System.setProperty("org.postgresql.pgpassfile", file.toString());
    try {
      assertThat(login(DEFAULT, target, listed, null)).doesNotContainKey("password");
      assertThat(login(AMBIENT, target, listed, null)).containsEntry("password", "Kvq7");
      assertThat(login(AMBIENT, target, listed, "own")).containsEntry("password", "own");
      assertThat(properties(AMBIENT, target)).doesNotContainKey("password");
      assertThat(properties(AMBIENT, target("b", "hostaddr=127.0.0.1")))
          .containsEntry("password", "Kvq7");
    } finally {
      System.clearProperty("org.postgresql.pgpassfile");
    }
  }

  @Test
  void aRootCertificateMustBeASmallRegularFile(@TempDir Path directory) throws Exception {
    for (Path path :
        List.of(
            directory,
            directory.resolve("Zorb"),
            Files.createFile(directory.resolve("empty")),
            Files.write(directory.resolve("large"), new byte[1 << 20]))) {
      Target target =
          Access.parseTrusted("host=h sslmode=verify-ca")
              .withParameter("sslrootcert", path.toString())
              .target();
      assertThatThrownBy(() -> properties(DEFAULT, target))
          .hasMessageContaining("sslrootcert is missing, empty, unreadable or over 1 MiB");
    }
  }

  private static Properties properties(Policy policy, Target target) throws SQLException {
    return login(policy, target, target.hosts().get(0), null);
  }

  private static Properties login(Policy policy, Target target, Address host, String password)
      throws SQLException {
    return LoginProperties.of(
        policy, new Access(target, Secrets.NONE), Map.of(), SessionSettings.NONE, host, password);
  }

  private static Policy hosts(String... rules) {
    return new Policy(List.of(rules), List.of(), false, Set.of(), false);
  }

  private static Target target(String hosts, String query) throws SQLException {
    return Access.parse("postgres://u@" + hosts + "/d?" + query).target();
  }
}
