package io.rockpool.benchmarks.app;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.rockpool.benchmarks.contenders.Target;
import io.rockpool.benchmarks.contenders.Tenancy;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.stream.Stream;

/** The SQL that makes the application's database, for each way of keeping tenants apart. */
public final class ShopTables {
  /** To be run before any of the rest. */
  public static final String EXTENSIONS = "create extension citext; create extension pg_trgm;";

  private ShopTables() {}

  /** Everybody's rows in one set of tables, with no policy. */
  public static String together(int tenants) {
    return tables(0, tenants - 1);
  }

  /** The same under a policy that calls a helper. */
  public static String underPolicy(int tenants) {
    String helper =
        "create function current_tenant() returns text language sql stable"
            + " as $$ select current_setting('%s', true) $$;".formatted(Tenancy.SETTING);
    String policy =
        "alter table %1$s enable row level security;"
            + "create policy own on %1$s using (tenant = current_tenant());";
    return Stream.of("customer", "product", "purchase", "line", "audit")
        .map(policy::formatted)
        .collect(joining("", together(tenants) + helper, ""));
  }

  /** One tenant's schema, as a migration for each tenant would make it. */
  public static String schema(int number) {
    return "create schema %1$s; grant usage on schema %1$s to public; set search_path = %1$s, public;"
            .formatted(Target.NAME_PREFIX + number)
        + tables(number, number);
  }

  private static String tables(int first, int last) {
    try (InputStream in = requireNonNull(ShopTables.class.getResourceAsStream("tables.sql"))) {
      return new String(in.readAllBytes(), UTF_8)
          .replace(":first", Integer.toString(first))
          .replace(":last", Integer.toString(last))
          .replace(":words", String.join(" ", Visit.WORDS));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
