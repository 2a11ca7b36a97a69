package io.rockpool.benchmarks;

import static java.util.stream.Collectors.joining;

import io.rockpool.benchmarks.contenders.Target;
import io.rockpool.benchmarks.contenders.Tenancy;
import java.util.List;
import java.util.stream.IntStream;

/** The SQL that makes the bare tables. */
final class Tables {
  static final int PRICE_PER_ID = 7;

  /** How many rows of {@code stock} each tenant has. */
  static final int STOCK = 50;

  /** How many row tenants {@link #shop} has. */
  static final int LOCAL_TENANTS = 100;

  /** How many tables an {@link #emptySchema} has. */
  static final int TABLES_PER_SCHEMA = 20;

  static final List<String> NAMES =
      IntStream.range(0, TABLES_PER_SCHEMA).mapToObj(i -> "table" + i).toList();

  private Tables() {}

  /** For the workloads that have one tenant, or a login for each. */
  static String shop() {
    return """
        create table item as
          select id, id * %d as price, current_database()::text as origin
          from generate_series(0, %d - 1) id;
        alter table item add primary key (id);
        analyze item;
        create unlogged table sale (id bigint generated always as identity primary key, item int);
        grant select, insert, truncate on item, sale to public;
        """
            .formatted(PRICE_PER_ID, Site.ITEMS)
        + rowTenants(LOCAL_TENANTS);
  }

  static String rowTenants(int tenants) {
    return """
        create table stock as
          select '%s' || number as tenant, id, id * %d as price
          from generate_series(0, %d - 1) number, generate_series(0, %d - 1) id order by number, id;
        alter table stock add primary key (tenant, id), enable row level security;
        create policy own on stock using (tenant = current_setting('%s', true));
        grant select on stock to public;
        analyze stock;
        """
        .formatted(Target.NAME_PREFIX, PRICE_PER_ID, tenants, STOCK, Tenancy.SETTING);
  }

  /** A bounded text column spares each table a TOAST table, which would double the set-up. */
  static String schemaTenant(int number) {
    return """
        create schema %1$s
          create table stock (id int primary key, price int, tenant varchar(20))
          grant select on stock to public;
        grant usage on schema %1$s to public;
        insert into %1$s.stock select id, id * %2$d, '%1$s' from generate_series(0, %3$d - 1) id;
        """
        .formatted(Target.NAME_PREFIX + number, PRICE_PER_ID, STOCK);
  }

  /** Empty tables with the given columns. */
  static String emptySchema(int number, String columns) {
    String schema = Target.NAME_PREFIX + number;
    return NAMES.stream()
        .map(table -> " create table " + table + " (" + columns + ")")
        .collect(
            joining(
                "",
                "create schema " + schema,
                "; grant usage on schema " + schema + " to public;"));
  }
}
