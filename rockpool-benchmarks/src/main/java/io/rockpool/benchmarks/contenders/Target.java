package io.rockpool.benchmarks.contenders;

import io.rockpool.testkit.Tenant;

/**
 * One tenant of a workload.
 *
 * @param name the tenant's schema, or its value of {@link Tenancy#SETTING}
 * @param url a string that leads to this tenant and no other
 */
public record Target(Tenant login, Tenancy tenancy, String name, String url) {
  public static final String NAME_PREFIX = "t";

  public static Target of(Tenant login, Tenancy tenancy, int number) {
    String name = NAME_PREFIX + number;
    String parameter =
        switch (tenancy) {
          case SINGLE, LOGINS -> "";
          case SCHEMAS -> "&currentSchema=" + name;
          case ROWS -> "&options=-c%20" + Tenancy.SETTING + "%3D" + name;
        };
    return new Target(login, tenancy, name, login.jdbcUrl() + parameter);
  }

  @Override
  public String toString() {
    return name + " as " + login;
  }
}
