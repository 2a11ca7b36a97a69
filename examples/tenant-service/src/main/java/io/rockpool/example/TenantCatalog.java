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

  /** The login of all schema and row tenants, which live in the catalog's database. */
  private static final String SHARED_LOGIN = "shop";

  private static final String SHARED_SCHEMA = "shop";

  private final JdbcClient jdbc;
  private final ConnectionString catalog;

  TenantCatalog(@Catalog DataSource source, @Value("${spring.datasource.url}") String url)
      throws SQLException {
    this.jdbc = JdbcClient.create(source);
    this.catalog = ConnectionString.parse(url);
    // A real catalog would encrypt the passwords, or keep them in a secret store.
    execute("create table login (name text primary key, url text not null)");
    execute("create table tenant (id text primary key, kind text, login text, parameters text)");
    execute("create role " + SHARED_LOGIN + " login");
    execute("grant create on database " + catalog.database() + " to " + SHARED_LOGIN);
    setNewPassword(SHARED_LOGIN, catalog.database());
  }

  /** Strings that differ only in their schema and {@code app.tenant} share their connections. */
  @Override
  public @Nullable String url(String tenant) {
    return jdbc.sql("select url || parameters from tenant join login on name = login where id = ?")
        .param(tenant)
        .query(String.class)
        .optional()
        .orElse(null);
  }

  /** Leaves a tenant's schema and tables to {@code TenantMigrations}. */
  void create(String tenant, Kind kind) {
    String name = nameOf(tenant);
    if (kind == Kind.DATABASE) {
      execute("create role " + name + " login");
      execute("alter role " + name + " set app.tenant = '" + tenant + "'");
      execute("create database " + name + " owner " + name);
      execute("revoke connect on database " + name + " from public");
      setNewPassword(name, name);
      add(tenant, kind, name, "");
    } else {
      String schema = kind == Kind.SCHEMA ? name : SHARED_SCHEMA;
      add(tenant, kind, SHARED_LOGIN, "?schema=" + schema + "&options=-c%20app.tenant%3D" + tenant);
    }
  }

  void rotatePassword(String tenant) {
    if (kindOf(tenant) == Kind.DATABASE) {
      setNewPassword(nameOf(tenant), nameOf(tenant));
    } else {
      setNewPassword(SHARED_LOGIN, catalog.database());
    }
  }

  void drop(String tenant) {
    String name = nameOf(tenant);
    switch (kindOf(tenant)) {
      case DATABASE -> {
        execute("drop database " + name);
        execute("drop role " + name);
        jdbc.sql("delete from login where name = ?").param(name).update();
      }
      case SCHEMA -> execute("drop schema if exists " + name + " cascade");
      case ROWS ->
          jdbc.sql("delete from " + SHARED_SCHEMA + ".note where tenant = ?")
              .param(tenant)
              .update();
    }
    jdbc.sql("delete from tenant where id = ?").param(tenant).update();
  }

  private void add(String tenant, Kind kind, String login, String parameters) {
    jdbc.sql("insert into tenant values (?, ?, ?, ?)")
        .params(tenant, kind.name(), login, parameters)
        .update();
  }

  private Kind kindOf(String tenant) {
    return jdbc.sql("select kind from tenant where id = ?")
        .param(tenant)
        .query(Kind.class)
        .single();
  }

  private void setNewPassword(String login, String database) {
    UUID password = UUID.randomUUID();
    String url =
        "postgres://%s:%s@%s/%s".formatted(login, password, catalog.hosts().get(0), database);
    // One round trip, and so one transaction: the role and the catalog always agree.
    jdbc.sql(
            "insert into login values (?, ?) on conflict (name) do update set url = excluded.url;"
                + "alter role %s password '%s'".formatted(login, password))
        .params(login, url)
        .update();
  }

  private void execute(String sql) {
    jdbc.sql(sql).update();
  }

  /** Names cannot be bound as parameters, so only plain ones get into SQL. */
  private static String nameOf(String tenant) {
    if (!ID.matcher(tenant).matches()) {
      throw new ResponseStatusException(HttpStatus.BAD_REQUEST, "A tenant id must match " + ID);
    }
    return "shop_" + tenant;
  }
}
