package io.rockpool.benchmarks.contenders;

import java.util.Locale;

/** How a request gets its connection from Rockpool. A peer's way changes only with {@link #JPA}. */
public enum Way {
  CONNECT("connect, with a cached string"),

  DERIVED("connect, with withSchema or withSetting on each request"),
  DATASOURCE("a DataSource"),
  JPA("Spring Data JPA");

  private final String description;

  Way(String description) {
    this.description = description;
  }

  public String description() {
    return description;
  }

  /** For the command line. */
  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }
}
