package io.rockpool.benchmarks.contenders;

import java.util.Locale;

/** What keeps the tenants of a workload apart. */
public enum Tenancy {
  /** The service has one connection string. */
  SINGLE,
  /** Each tenant has a login of its own, so no connection can serve two. */
  LOGINS,
  /** One login, and a schema for each tenant. */
  SCHEMAS,
  /** One login and one table, under a row-security policy that reads {@link #SETTING}. */
  ROWS;

  public static final String SETTING = "app.tenant";

  /** Whether several tenants have the same login. */
  public boolean shared() {
    return this == SCHEMAS || this == ROWS;
  }

  /** For the command line. */
  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }
}
