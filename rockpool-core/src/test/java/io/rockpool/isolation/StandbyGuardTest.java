package io.rockpool.isolation;

import static io.rockpool.Support.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A standby's locks do not show the transactions that are open on its primary. */
class StandbyGuardTest extends Neighbours {
  @Test
  void aFunctionThatCommitsAfterANewerOneIsNoticedAtTheNextSwitch() throws Exception {
    try (PostgresServer primary =
            PostgresServer.builder().hostRule("host replication all 127.0.0.1/32 trust").start();
        PostgresServer standby = PostgresServer.builder().start()) {
      Tenant login = primary.newTenantWithDatabase();
      follow(primary, standby);
      String url = login.withPort(standby.port()).jdbcUrl();
      List<String> tenants =
          NAMES.stream().map(name -> url + options("search_path=" + name)).toList();
      try (Connection migration = DriverManager.getConnection(login.jdbcUrl());
          Connection other = DriverManager.getConnection(login.jdbcUrl())) {
        run(other, TypeGuardTest.ITEMS);
        migration.setAutoCommit(false);
        run(migration, "set local search_path = a");
        run(migration, TypeGuardTest.LABEL.formatted("public.label", "item%rowtype"));
        run(other, "create function c.other() returns int language sql as 'select 1'");
        catchUp(primary, standby);
        untilTheNextSurvey(tenants, sql("select name from item"));
        migration.commit();
        catchUp(primary, standby);
      }

      assertAnswersAsFresh(tenants, sql("select public.label()"), 1);
    }
  }

  private static void follow(PostgresServer primary, PostgresServer standby) throws Exception {
    String from = primary.value(String.class, "show data_directory");
    String to = standby.value(String.class, "show data_directory");
    primary.stop(PostgresServer.Stop.FAST);
    standby.stop(PostgresServer.Stop.FAST);
    String copy = "find \"$2\" -mindepth 1 -delete && cp -a \"$1\"/. \"$2\"";
    assertThat(new ProcessBuilder("sh", "-c", copy, "sh", from, to).start().waitFor()).isZero();
    Files.createFile(Path.of(to, "standby.signal"));
    Files.writeString(
        Path.of(to, "postgresql.auto.conf"),
        "port = %d\nprimary_conninfo = 'host=127.0.0.1 port=%d user=%s'\n"
            .formatted(standby.port(), primary.port(), primary.superuser().user()));
    primary.start();
    standby.start();
  }

  private static void catchUp(PostgresServer primary, PostgresServer standby) {
    String lsn = primary.value(String.class, "select pg_current_wal_flush_lsn()::text");
    eventually(
        () ->
            assertThat(
                    standby.value(
                        Boolean.class, "select pg_last_wal_replay_lsn() >= '" + lsn + "'"))
                .isTrue());
  }
}
