package io.rockpool.example;

import io.rockpool.ConnectionString;
import io.rockpool.spring.Catalog;
import io.rockpool.tenant.TenantDirectory;
import java.sql.SQLException;
import java.util.UUID;
import java.util.regex.Pattern;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import org.springframework.web.server.ResponseStatusException;

/** The one bean that Rockpool needs, and the SQL that makes and removes tenants. */
@Component
class TenantCatalog implements TenantDirectory {
  private static final Pattern ID = Pattern.compile("[a-z][a-z0-9_]{0,39}");

  private final JdbcClient jdbc;
  private final String server;

  TenantCatalog(@Catalog DataSource catalog, @Value("${spring.datasource.url}") String url)
      throws SQLException {
    this.jdbc = JdbcClient.create(catalog);
    this.server = ConnectionString.parse(url).hosts().get(0).toString();
    // A real catalog would encrypt the passwords, or keep them in a secret store.
    jdbc.sql("create table if not exists tenant (id text primary key, url text not null)").update();
  }

  @Override
  public @Nullable String url(String tenant) {
    return jdbc.sql("select url from tenant where id = ?")
        .param(tenant)
        .query(String.class)
        .optional()
        .orElse(null);
  }

  void create(String tenant) {
    String name = nameOf(tenant);
    jdbc.sql("create role " + name + " login").update();
    jdbc.sql("create database " + name + " owner " + name).update();
    jdbc.sql("revoke connect on database " + name + " from public").update();
    setNewPassword(tenant);
  }

  void setNewPassword(String tenant) {
    String name = nameOf(tenant);
    UUID password = UUID.randomUUID();
    // One round trip, and so one transaction: the role and the catalog always agree.
    jdbc.sql(
            "insert into tenant values (?, ?) on conflict (id) do update set url = excluded.url;"
                + "alter role %s password '%s'".formatted(name, password))
        .params(tenant, "postgres://%s:%s@%s/%s".formatted(name, password, server, name))
        .update();
  }

  void drop(String tenant) {
    String name = nameOf(tenant);
    jdbc.sql("drop database " + name).update();
    jdbc.sql("drop role " + name).update();
    jdbc.sql("delete from tenant where id = ?").param(tenant).update();
  }

  /** Names cannot be bound as parameters, so only plain ones get into SQL. */
  private static String nameOf(String tenant) {
    if (!ID.matcher(tenant).matches()) {
      throw new ResponseStatusException(HttpStatus.BAD_REQUEST, "A tenant id must match " + ID);
    }
    return "shop_" + tenant;
  }
}
