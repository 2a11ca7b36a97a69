package io.rockpool.quarkus.deployment;

import io.rockpool.testkit.PostgresServer;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;
import org.postgresql.ds.PGSimpleDataSource;

/** A database with a schema for each tenant, and the bare driver to judge it by. */
final class Shop {
  private Shop() {}

  /** Quarkus loads the tests a second time, so the server is found through a system property. */
  static String url() {
    String property = "rockpool.test.shop";
    if (System.getProperty(property) == null) {
      System.setProperty(property, PostgresServer.shared().newTenantWithDatabase().jdbcUrl());
    }
    return System.getProperty(property);
  }

  static void recreate(String schema) {
    sql(
        """
        drop schema if exists %1$s cascade;
        create schema %1$s create sequence item_seq increment 50
          create table item (id bigint primary key, name text unique deferrable initially deferred);
        insert into %1$s.item values (0, 'of %1$s')
        """
            .formatted(schema));
  }

  static List<String> sql(String sql) {
    PGSimpleDataSource bare = new PGSimpleDataSource();
    bare.setUrl(url());
    return sql(bare, sql);
  }

  /** Returns the first column, if the statement has one. */
  static List<String> sql(DataSource source, String sql) {
    try (Connection connection = source.getConnection();
        Statement statement = connection.createStatement()) {
      List<String> values = new ArrayList<>();
      if (statement.execute(sql)) {
        for (ResultSet rows = statement.getResultSet(); rows.next(); ) {
          values.add(rows.getString(1));
        }
      }
      return values;
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }
}
