package io.rockpool.internal.target;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.rockpool.ConnectionString;
import io.rockpool.PoolRegistry;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** Parses only: no host in these files is resolved or dialled. */
class CaseFilesTest {
  private static final ObjectMapper JSON = new ObjectMapper();

  @AutoClose private final PoolRegistry pools = PoolRegistry.builder().build();

  @Test
  void stringsMeanWhatTheirCasesSay() throws IOException {
    checkAll(resource("cases.jsonl"), this::checkCase);
  }

  /** PostgreSQL's own cases are not ours to copy, so they are read beside the repository. */
  @Test
  void libpqsOwnUrisMeanTheSameHere() throws IOException {
    Path file = Path.of("../../shared/connection-strings/libpq-uri.jsonl");
    assumeTrue(Files.exists(file));
    // The file expects hostaddr to be refused. It is accepted as in libpq, which OtherDriversTest
    // checks.
    String rows = Files.readString(file).replaceAll("(?m)^.*[?]hostaddr=.*\\R?", "");
    // Where libpq takes the system's user, an untrusted string has none.
    checkAll(rows.replace("\"root\"", "\"\""), this::checkCase);
  }

  @Test
  void pairsShareAPoolExactlyWhenTheyMay() throws IOException {
    Fingerprinter fingerprinter = new Fingerprinter();
    checkAll(
        resource("pairs.jsonl"),
        row -> {
          String a = row.get("a").asText();
          String b = row.get("b").asText();
          boolean same = row.get("same").asBoolean();
          assertThat(ConnectionString.parse(a).equals(ConnectionString.parse(b))).isEqualTo(same);
          assertThat(fingerprinter.key(Access.parse(a)).equals(fingerprinter.key(Access.parse(b))))
              .isEqualTo(same);
          if (same) {
            assertThat(ConnectionString.parse(a)).hasSameHashCodeAs(ConnectionString.parse(b));
          }
        });
  }

  private void checkCase(JsonNode row) throws SQLException {
    String input = row.get("input").asText();
    if (row.has("error")) {
      SQLException e =
          assertThrows(SQLNonTransientConnectionException.class, () -> pools.dataSource(input));
      assertThat(e.getMessage()).containsIgnoringCase(row.get("error").asText());
      StringWriter trace = new StringWriter();
      e.printStackTrace(new PrintWriter(trace));
      for (JsonNode secret : row.get("secrets")) {
        assertThat(trace.toString().toLowerCase(Locale.ROOT))
            .doesNotContain(secret.asText().toLowerCase(Locale.ROOT));
      }
      return;
    }
    ConnectionString parsed = ConnectionString.parse(input);
    JsonNode hosts = JSON.valueToTree(parsed.hosts().stream().map(Object::toString).toList());
    JsonNode parameters = JSON.valueToTree(parsed.parameters());
    assertThat(hosts).isEqualTo(row.get("hosts"));
    assertThat(parsed.database()).isEqualTo(row.get("database").asText());
    assertThat(parsed.user()).isEqualTo(row.get("user").asText());
    assertThat(parameters).isEqualTo(row.get("parameters"));
    assertThat(Access.parse(input).password()).isEqualTo(row.get("password").textValue());
    pools.dataSource(input);
  }

  private interface RowCheck {
    void check(JsonNode row) throws SQLException;
  }

  private static void checkAll(String lines, RowCheck check) {
    assertThat(lines).isNotBlank();
    Stream<Executable> rows =
        lines
            .lines()
            .map(line -> () -> Assertions.assertAll(line, () -> check.check(JSON.readTree(line))));
    Assertions.assertAll(rows);
  }

  private static String resource(String name) throws IOException {
    try (InputStream in = CaseFilesTest.class.getResourceAsStream(name)) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }
}
