package io.rockpool.demo;

import io.rockpool.PoolRegistry;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.io.PrintStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * Tenants of three kinds on the embedded PostgreSQL, which ends with the JVM. Each has one row in a
 * table called {@code note}, and only its connection string decides which row the query finds.
 */
final class EmbeddedTenants {
  /** It has no WHERE clause, so any other tenant's row that is visible shows in the answer. */
  static final String QUERY = "select string_agg(body, ' and ') as answer from note";

  /** A database takes several megabytes, so only this many tenants get one. */
  private static final int MAX_DATABASES = 5;

  private static final String NOTE = "note (tenant varchar(10), body varchar(60))";

  private final PostgresServer server;
  private final List<Tenants.Entry> entries = new ArrayList<>();
  private final List<Tenant> ownLogins = new ArrayList<>();

  /** The one login of all schema and row tenants, and the SQL that sets its database up. */
  private final Tenant shared;

  private final StringBuilder sharedSetup = new StringBuilder();

  private EmbeddedTenants(PostgresServer server) {
    this.server = server;
    this.shared = server.newTenantWithDatabase();
    // The superuser owns the table, because row security does not bind a table's owner.
    sharedSetup.append(
        """
        create table public.%s;
        create index on public.note (tenant);
        alter table public.note enable row level security;
        create policy own_rows on public.note using (tenant = current_setting('app.tenant'));
        grant select on public.note to public;
        """
            .formatted(NOTE));
  }

  static Tenants start(Options options, PrintStream out) {
    out.println("Starting an embedded PostgreSQL...");
    PostgresServer server;
    try {
      // It takes 400 connections, twice the highest --max-connections, so it hides no broken bound.
      server = PostgresServer.shared();
    } catch (IllegalStateException e) {
      throw new CannotStart("The embedded PostgreSQL did not start: " + e.getMessage());
    }
    Tenants tenants = new EmbeddedTenants(server).create(options.tenants());
    out.printf(
        "PostgreSQL %d on %s has %,d tenants: %s.%n",
        server.majorVersion(), server.address(), options.tenants(), tenants.byKind(any -> true));
    return tenants;
  }

  /** The kinds take turns, so that each has busy tenants. */
  private Tenants create(int count) {
    int inSharedDatabase = 0;
    for (int i = 0; i < count; i++) {
      if (i % 3 == 0 && ownLogins.size() < MAX_DATABASES) {
        addDatabase(i + 1);
      } else if (inSharedDatabase++ % 2 == 0) {
        addSchema(i + 1);
      } else {
        addRows(i + 1);
      }
    }
    server.execute(shared.database(), sharedSetup.toString());

    List<Tenant> logins = new ArrayList<>(ownLogins);
    logins.add(shared);
    return new Tenants(
        entries,
        QUERY,
        PoolRegistry.builder(),
        List.of(server.sample(Duration.ofMillis(20), logins)),
        sampler -> ownLogins.stream().mapToInt(sampler::peak).max().orElseThrow(),
        () -> {});
  }

  private void addDatabase(int id) {
    Tenant login = server.newTenantWithDatabase();
    ownLogins.add(login);
    String insert = add(id, "in a database", login.url(), "public");
    server.execute(login.database(), createNote("public") + insert);
  }

  private void addSchema(int id) {
    String schema = "tenant_" + id;
    sharedSetup
        .append("create schema %1$s; grant usage on schema %1$s to public;".formatted(schema))
        .append(createNote(schema))
        .append(add(id, "in a schema", shared.url() + "?currentSchema=" + schema, schema));
  }

  private void addRows(int id) {
    String url = shared.url() + "?options=-c%20app.tenant%3D" + id;
    sharedSetup.append(add(id, "in rows", url, "public"));
  }

  private static String createNote(String schema) {
    return "create table %1$s.%2$s; grant select on %1$s.note to public;".formatted(schema, NOTE);
  }

  /** Lists the tenant, and returns the SQL that stores its note. */
  private String add(int id, String kind, String url, String schema) {
    String body = "the note of tenant %d, kept %s".formatted(id, kind);
    entries.add(new Tenants.Entry(String.valueOf(id), kind, url, body));
    return "insert into %s.note values ('%d', '%s');".formatted(schema, id, body);
  }
}
