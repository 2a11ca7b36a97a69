package io.rockpool.internal.target;

import static io.rockpool.internal.target.Refusals.malformed;
import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;

class PastedStringsTest {
  private static final String URI = "postgres://shop:Kvq7Zorb@db.example.com/orders";
  private static final String JDBC =
      "jdbc:postgresql://db.example.com/orders?user=shop&password=Kvq7Zorb";
  private static final String KEYWORDS =
      "host=db.example.com dbname=orders user=shop password=Kvq7Zorb";
  private static final List<String> CLEAN = List.of(URI, JDBC, KEYWORDS);

  @Test
  void debrisAroundAStringChangesNothing() throws SQLException {
    for (String clean : CLEAN) {
      for (String pattern :
          List.of(
              "\ufeff#",
              "#\r\n",
              "\u00a0#\u00a0",
              "\u200b#\u200b\u2060",
              "\u202a#\u202c",
              "\u201c#\u201d",
              "\u2018#\u2019",
              "`#`",
              "<#>",
              "\"#\";",
              "\ufeff \"# \",\r\n")) {
        assertThat(Access.parse(pattern.replace("#", clean))).isEqualTo(Access.parse(URI));
      }
    }
  }

  @Test
  void xmlAmpersandsAndKeywordLinesChangeNothing() throws SQLException {
    assertThat(Access.parse(JDBC.replace("&", "&amp;"))).isEqualTo(Access.parse(URI));
    assertThat(Access.parse(KEYWORDS.replace(" ", "\r\n"))).isEqualTo(Access.parse(URI));
  }

  @Test
  void debrisThatCouldBeMeantIsNamed() {
    for (String clean : CLEAN) {
      assertThat(malformed(clean + ";")).contains("semicolon");
      assertThat(malformed("\"" + clean)).contains("quote");
      assertThat(malformed("DATABASE_URL=" + clean)).contains("variable assignment");
      assertThat(malformed("spring.datasource.url = \"" + clean + "\"")).contains("assignment");
      assertThat(malformed("export DATABASE_URL='" + clean + "'")).contains("command");
      assertThat(malformed(clean.replace("example", "exam\u200bple"))).contains("invisible");
      assertThat(malformed(clean.replace("orders", "orders\u00a0x"))).contains("invisible");
      assertThat(malformed(clean.replace("", "\0"))).contains("encoding");
    }
    assertThat(malformed(URI + "\u201d")).contains("quote");
    assertThat(malformed(URI.replace("Zorb", "\r\nZorb"))).contains("line break");
    assertThat(malformed(URI.replace("postgres", "post\u200bgres"))).contains("invisible");
    assertThat(malformed(KEYWORDS.replace(' ', '\u00a0'))).contains("non-breaking");
    assertThat(malformed("host=h password=Kvq7\u00a0dbname=x")).contains("non-breaking");
    assertThat(malformed("host=h password=\u2018Kvq7 Zorb\u2019")).contains("curly quote");
    assertThat(malformed("host=h password=Kvq7\\ ")).contains("backslash");
    assertThat(malformed("host=h password='Kvq7';")).contains("semicolon");
    assertThat(malformed("postgres://b\u00fccher.example.com/x")).contains("xn--");
    assertThat(malformed("jdbc:postgresql://2001:db8::1/x")).contains("brackets");
  }

  @Test
  void otherProgramsStringsAreNamed() {
    assertThat(malformed("Host=h;Database=d;Username=u;Password=Kvq7;")).contains(".NET");
    assertThat(malformed("User ID=u;Password=Kvq7;Host=h")).contains(".NET");
    assertThat(malformed("PGPASSWORD=Kvq7 psql -h h")).contains("variable assignment");
    assertThat(malformed("jdbc:mysql://h/d?password=Kvq7")).contains("scheme");
    assertThat(malformed("shop:Kvq7@h:5432/d?sslmode=require")).contains("scheme");
    assertThat(malformed("jdbc:postgresql:orders")).contains("host is missing");
  }

  @Test
  void placeholderPasswordsAreNamedBeforeAnyLogin() throws SQLException {
    for (String clean : CLEAN) {
      for (String placeholder :
          List.of("[YOUR-PASSWORD]", "<password>", "{your_password}", "${DB_PW}", "********")) {
        assertThat(malformed(clean.replace("Kvq7Zorb", placeholder))).contains("placeholder");
      }
    }
    assertThat(malformed(Access.parse(URI).toString())).contains("mask");
  }

  @Test
  void aWrongSeparatorNeverTurnsAPasswordIntoAName() {
    for (String input :
        List.of(
            "jdbc:postgresql://h/orders;user=shop;password=Kvq7",
            "jdbc:postgresql://h/orders&password=Kvq7",
            "jdbc:postgresql://h/orders?user=shop?password=Kvq7",
            "jdbc:postgresql://h/orders?user=shop;Password=Kvq7",
            "jdbc:postgresql://h/orders?user=shop password=Kvq7",
            "postgres://h/orders&password=Kvq7",
            "postgres://h?typo=1&password=Kvq7@Zorb",
            "host=h user=shop,password=Kvq7",
            "host=h user= password=Kvq7")) {
      assertThat(malformed(input)).as(input).contains("runs into another parameter");
    }
    assertThat(malformed("host=h dbname=postgres://u:Kvq7@h/d")).contains("holds a URL");
  }

  @Test
  void escapingSaysThatDebrisIsMeant() throws SQLException {
    assertThat(Access.parse(JDBC + "%3B").password()).isEqualTo("Kvq7Zorb;");
    assertThat(Access.parse("postgres://u:%2A**@h").password()).isEqualTo("***");
    assertThat(Access.parse("host=h password='${x};'").password()).isEqualTo("${x};");
    assertThat(Access.parse(URI + "%C2%A0").target().database()).isEqualTo("orders\u00a0");
  }
}
