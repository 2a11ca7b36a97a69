package io.rockpool;

import static io.rockpool.ConnectionString.parse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;

class ConnectionStringTest {
  @Test
  void withUserActsAsIfTheStringHadNamedThatUser() throws SQLException {
    assertThat(parse("postgres://h").withUser("b")).isEqualTo(parse("postgres://b@h/b"));
    assertThat(parse("postgres://a:p@h").withUser("b")).isEqualTo(parse("postgres://b:p@h/b"));
    assertThat(parse("postgres://a@h/a").withUser("b")).isEqualTo(parse("postgres://b@h/a"));
  }

  @Test
  void withPasswordNeedsNoEscaping() throws SQLException {
    ConnectionString url = parse("postgres://u:old@h/d");
    assertThat(url.withPassword("a/b %41")).isEqualTo(parse("postgres://u:a%2Fb%20%2541@h/d"));
    assertThat(url.withPassword("")).isEqualTo(parse("postgres://u@h/d"));
    assertThat(url).isEqualTo(parse("postgres://u:old@h/d"));
  }

  @Test
  void aUserNameCannotSmuggleStartupParameters() throws SQLException {
    ConnectionString url = parse("postgres://h/d");
    assertThatIllegalArgumentException().isThrownBy(() -> url.withUser("u\0database\0other"));
    assertThatIllegalArgumentException().isThrownBy(() -> url.withUser(""));
    assertThatIllegalArgumentException().isThrownBy(() -> url.withPassword("p\ud800"));
  }

  @Test
  void nothingReadableHoldsASecret() throws SQLException {
    ConnectionString url =
        parse("postgres://u:Kvq7@h/d?sslpassword=Zorb&sslmode=require&options=-ca.key%3Dk");
    assertThat(url).hasToString("postgresql://u:***@h:5432/d?options=***&sslmode=require");
    assertThat(url.parameters()).containsOnlyKeys("options", "sslmode");
    assertThat(url.withPasswordSupplier("Plix", () -> "Plix"))
        .hasToString(url.toString())
        .hasSameHashCodeAs(url);
  }

  @Test
  void partsCannotBeChanged() throws SQLException {
    ConnectionString url = parse("host=H,::1 port=1 sslmode=require");
    assertThat(url.hosts())
        .containsExactly(new ConnectionString.Host("h", 1), new ConnectionString.Host("::1", 1))
        .hasToString("[h:1, [::1]:1]");
    assertThrows(UnsupportedOperationException.class, () -> url.parameters().clear());
  }

  @Test
  void aFormsFieldsNeedNoEscapingAndAddNothing() throws SQLException {
    assertThat(ConnectionString.of(" DB.test\u00a0", 6432, "a/b?sslmode=disable ", "\ufeffme@corp"))
        .isEqualTo(parse("postgres://me%40corp@db.test:6432/a%2Fb%3Fsslmode%3Ddisable"));
    assertThat(ConnectionString.of("::1", 5432, "", "u")).isEqualTo(parse("postgres://u@[::1]"));

    for (String host : List.of("", "h:5432", "postgres://u:Kvq7@h", "/tmp", "a,b", "h?x=y")) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> ConnectionString.of(host, 5432, "d", "u"))
          .withMessageContaining("host")
          .withMessageNotContaining("Kvq7");
    }
    assertThatIllegalArgumentException()
        .isThrownBy(() -> ConnectionString.of("h", 0, "d", "u"))
        .withMessageContaining("port");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> ConnectionString.of("h", 1, "d", " "))
        .withMessageContaining("user");
  }
}
