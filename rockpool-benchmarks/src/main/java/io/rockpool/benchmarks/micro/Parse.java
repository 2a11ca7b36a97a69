package io.rockpool.benchmarks.micro;

import static java.util.Objects.requireNonNull;

import io.rockpool.ConnectionString;
import java.sql.SQLException;
import java.util.Properties;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.postgresql.Driver;

/** Parsing a JDBC URL, beside pgjdbc's parser, which checks and normalizes less. */
@State(Scope.Benchmark)
public abstract class Parse {
  private static final String TYPICAL =
      "jdbc:postgresql://db.example.com:5432/shop?user=tenant_7&password=s%40cret&sslmode=require";

  private final String url;

  Parse(String url) {
    this.url = url;
  }

  @Benchmark
  public ConnectionString rockpool() throws SQLException {
    return ConnectionString.parse(url);
  }

  @Benchmark
  public Properties driver() {
    return requireNonNull(Driver.parseURL(url, null));
  }

  /** About 100 bytes. */
  public static class Small extends Parse {
    public Small() {
      super(TYPICAL);
    }
  }

  /** Just under the limit of 16 KiB, with much to decode. */
  public static class Large extends Parse {
    public Large() {
      super(TYPICAL + "&options=" + "-c%20app.key%3Dvalue%20".repeat(700));
    }
  }
}
