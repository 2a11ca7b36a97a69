package io.rockpool.internal.target;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class AccessTest {
  private static final String URL = "postgres://shop:Kvq7@h/orders";

  @Test
  void everyDifferenceInSecretsGivesAnotherKey() throws SQLException {
    Access access = Access.parse(URL);
    List<Access> all =
        List.of(
            access,
            Access.withoutSecrets(access.target()),
            access.withPassword("Zorb"),
            access.withPasswordSupplier("Kvq7", () -> "Kvq7"),
            access.withPasswordSupplier("Zorb", () -> "Kvq7"),
            Access.parse(URL + "?sslpassword=a"),
            Access.parse(URL + "?sslpassword=b"),
            Access.parse(URL + "?password=&sslpassword=Kvq7"));
    assertThat(all).doesNotHaveDuplicates();
    assertThat(all.stream().map(new Fingerprinter()::key)).doesNotHaveDuplicates();
  }

  @Test
  void keysAgreeAcrossThreadsButNotAcrossRegistries() throws SQLException {
    Access access = Access.parse(URL);
    Fingerprinter fingerprinter = new Fingerprinter();
    PoolKey key = fingerprinter.key(access);
    assertThat(
            IntStream.range(0, 500).parallel().mapToObj(i -> fingerprinter.key(access)).distinct())
        .containsExactly(key);
    PoolKey foreign = new Fingerprinter().key(access);
    assertThat(foreign).isNotEqualTo(key).hasToString(key.toString());
  }

  @Test
  void aSupplierRunsForEachLoginAndAtNoOtherTime() throws SQLException {
    AtomicInteger calls = new AtomicInteger();
    Access access =
        Access.parse(URL).withPasswordSupplier("id", () -> "t" + calls.incrementAndGet());
    Access sameId = access.withPasswordSupplier("id", () -> "other");
    Fingerprinter fingerprinter = new Fingerprinter();
    assertThat(fingerprinter.key(access)).isEqualTo(fingerprinter.key(sameId));
    assertThat(access).isEqualTo(sameId).hasToString(sameId.toString());
    assertThat(List.of(access.password(), access.password())).containsExactly("t1", "t2");
    assertThat(access.withPassword("p").hasSupplier()).isFalse();
  }

  @Test
  void aFailingSupplierGives28000() throws SQLException {
    Supplier<String> throwing =
        () -> {
          throw new IllegalStateException("vault is sealed");
        };
    for (Supplier<String> supplier : List.<Supplier<String>>of(throwing, () -> null, () -> "")) {
      Access access = Access.parse(URL).withPasswordSupplier("Zorb", supplier);
      SQLException e = assertThrows(SQLException.class, access::password);
      assertThat(e.getSQLState()).isEqualTo("28000");
      assertThat(e.getMessage()).doesNotContain("Zorb");
    }
  }

  @Test
  void withoutSecretsKeepsOnlyTheTarget() throws SQLException {
    Access bare = Access.withoutSecrets(Access.parse(URL + "?sslpassword=Zorb").target());
    assertThat(bare).isEqualTo(Access.parse("postgres://shop@h/orders"));
    assertThat(bare.password()).isNull();
    assertThat(bare.sslPassword()).isNull();
  }

  @Test
  void aLabelCannotForgeALogLine() throws SQLException {
    assertThat(Access.parse("postgres://a%0Ab:Kvq7@h,[::1]:1/d%E2%80%AE?sslmode=require").target())
        .hasToString("a\\u000ab@h:5432,[::1]:1/d\\u202e");
  }

  @Test
  void nullIsRefusedAsEmpty() {
    assertThat(Refusals.malformed(null)).contains("empty");
  }

  @Test
  void addressesInSettingsReadLikeThoseInStrings() {
    assertThat(Address.parse(" DB.test ")).isEqualTo(new Address("db.test", 5432));
    assertThat(Address.parse("[2001:DB8::1]:6432")).isEqualTo(new Address("2001:db8::1", 6432));
    for (String bad : List.of("", "h:0", "h:x", "::1", "[h]", "[::1", "a..b", "u@h")) {
      assertThatIllegalArgumentException().as(bad).isThrownBy(() -> Address.parse(bad));
    }
  }
}
