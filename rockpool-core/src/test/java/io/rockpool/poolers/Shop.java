package io.rockpool.poolers;

import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;

/**
 * The server of this package's tests, which ends with the JVM. One login has tenants of every kind
 * there, and a session that has lost its tenant gets wrong answers, not errors.
 */
final class Shop {
  static final int CUSTOMERS = 8;

  /** An expression whose value differs for each customer, and for nobody. */
  static final String WHO =
      "concat_ws('|', (select name from item), (select string_agg(tenant, ',') from public.account),"
          + " (select string_agg(owner, ',' order by owner) from public.private), current_user)";

  private static final String TABLES =
      """
      create table item as select 'public'::text as name;
      create table account(tenant text);
      create policy own on account using (tenant = current_setting('app.tenant', true));
      alter table account enable row level security;
      create table private(owner text);
      create policy own on private using (owner = current_user);
      alter table private enable row level security;
      create table journal(mark int, who text);
      grant all on item, account, private, journal to public;
      alter table item owner to app;
      alter table private owner to app;
      grant create on schema public to app;
      create procedure write_twice() language plpgsql as $$ begin
        insert into public.journal values (1, %1$s);
        commit;
        insert into public.journal values (2, %1$s);
      end $$;
      """
          .formatted(WHO);

  /** A role may not use the schema of its name, so its default path leads to {@code public}. */
  private static final String CUSTOMER =
      """
      create role %1$s; grant %1$s to app;
      create schema %1$s authorization app;
      create table %1$s.item as select '%1$s'::text as name;
      alter table %1$s.item owner to app;
      insert into account values ('%1$s');
      insert into private values ('%1$s');
      """;

  /** The mock poolers have no passwords. */
  static final PostgresServer server =
      PostgresServer.builder()
          .setting("max_connections", 300)
          .hostRule("host all app 127.0.0.1/32 trust")
          .start();

  static final Tenant login =
      new Tenant("app", "unused", PostgresServer.COMMON_DATABASE, server.port());

  private static final Map<List<Object>, List<String>> verdicts = new HashMap<>();
  private static Connection admin;

  static {
    StringBuilder sql = new StringBuilder("create role app login;" + TABLES);
    Customer.Kind.SCHEMA
        .customers(CUSTOMERS)
        .forEach(it -> sql.append(CUSTOMER.formatted(it.name())));
    server.execute(sql.toString());
  }

  private Shop() {}

  /** What the script sees and writes on a fresh connection of the bare driver, with no pooler. */
  static List<String> verdict(String options, Visit.Script script) throws SQLException {
    List<Object> key = List.of(options, script);
    if (!verdicts.containsKey(key)) {
      Properties properties = new Properties();
      properties.setProperty("options", options);
      verdicts.put(key, Visit.of(DriverManager.getConnection(login.jdbcUrl(), properties), script));
    }
    return verdicts.get(key);
  }

  /** Empties the journal, and returns what was in it. */
  static List<String> takeJournal() throws SQLException {
    return asAdmin(
        "with taken as (delete from journal returning *)"
            + " select 'wrote ' || mark || ' as ' || who from taken order by 1");
  }

  /** The first column of a query's rows. */
  static List<String> asAdmin(String sql) throws SQLException {
    if (admin == null) {
      admin = server.admin();
    }
    List<String> values = new ArrayList<>();
    try (Statement statement = admin.createStatement();
        ResultSet row = statement.executeQuery(sql)) {
      while (row.next()) {
        values.add(row.getString(1));
      }
    }
    return values;
  }
}
