package io.rockpool.benchmarks.contenders;

import io.rockpool.testkit.Tenant;

/**
 * One tenant of a workload.
 *
 * @param name the tenant's schema, or its value of {@link Tenancy#SETTING}
 * @param application whether it is a tenant of the ordinary application, where every request is a
 *     transaction and a schema's path ends in {@code public}
 * @param loginUrl a string for the login, with no tenant
 * @param url a string that leads to this tenant and no other
 */
public record Target(
    Tenant login,
    Tenancy tenancy,
    int number,
    String name,
    boolean application,
    String loginUrl,
    String url) {
  public static final String NAME_PREFIX = "t";

  /** A tenant of the bare tables. */
  public static Target of(Tenant login, Tenancy tenancy, int number) {
    return of(login, tenancy, number, false, "");
  }

  /** Each of the {@code parameters} for the driver starts with an ampersand. */
  public static Target of(
      Tenant login, Tenancy tenancy, int number, boolean application, String parameters) {
    String name = NAME_PREFIX + number;
    String tenant =
        switch (tenancy) {
          case SINGLE, LOGINS -> "";
          case SCHEMAS -> "&currentSchema=" + path(name, application);
          case ROWS -> "&options=-c%20" + Tenancy.SETTING + "%3D" + name;
        };
    String loginUrl = login.jdbcUrl() + parameters;
    return new Target(login, tenancy, number, name, application, loginUrl, loginUrl + tenant);
  }

  String path() {
    return path(name, application);
  }

  private static String path(String name, boolean application) {
    return application ? name + ",public" : name;
  }

  @Override
  public String toString() {
    return name + " as " + login;
  }
}
