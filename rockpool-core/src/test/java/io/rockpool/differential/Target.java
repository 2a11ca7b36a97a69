package io.rockpool.differential;

import io.rockpool.testkit.Tenant;

/**
 * A string of the trial's login.
 *
 * @param rows the row tenant, or empty for none
 * @param common whether the path goes on to a schema with tables, which selects a slower path
 */
record Target(String schema, String rows, boolean common) {
  String url(Tenant login) {
    return login.jdbcUrl()
        + "&currentSchema="
        + schema
        + (common ? ",shared" : "")
        + (rows.isEmpty() ? "" : "&options=-c%20app.tenant%3D" + rows);
  }
}
