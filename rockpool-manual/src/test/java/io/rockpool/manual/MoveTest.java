package io.rockpool.manual;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import org.commonmark.node.FencedCodeBlock;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Moves each kind of tenant by the very blocks of the how-to, while two JVMs write to it. */
class MoveTest {
  private static final Page HOW_TO = Page.read(Page.ROOT.resolve("docs/how-to/move-a-tenant.md"));
  private static final Duration PATIENCE = Duration.ofSeconds(30);
  private static final Duration RECOVERY = Duration.ofSeconds(2);
  private static final PostgresServer SERVER = PostgresServer.builder().start();
  private static final List<Running> instances = new ArrayList<>();

  /** In the order of the how-to's fences. */
  enum Kind {
    DATABASE("acme", "", "postgres", "acme_moved", "item"),
    SCHEMA("shop", "?currentSchema=tenant_acme,public", "shop", "shop", "tenant_acme.item"),
    ROWS("market", "?options=-c%20app.tenant%3Dacme", "market", "market", "item");

    final String owner;
    final String parameters;
    final String fenceIn;
    final String copyFrom;
    final String table;

    Kind(String owner, String parameters, String fenceIn, String copyFrom, String table) {
      this.owner = owner;
      this.parameters = parameters;
      this.fenceIn = fenceIn;
      this.copyFrom = copyFrom;
      this.table = table;
    }

    String url(String database) {
      return new Tenant(owner, "secret", database, SERVER.port()).url() + parameters;
    }
  }

  private record Running(Process process, Queue<String> lines) {
    long count(String prefix) {
      return lines.stream().filter(line -> line.startsWith(prefix)).count();
    }
  }

  @BeforeAll
  static void start(@TempDir Path classes) throws IOException {
    SERVER.execute("create table tenant (id text, url text, paused boolean default false)");
    for (Kind kind : Kind.values()) {
      SERVER.execute("create role " + kind.owner + " login password 'secret'");
      furnish(kind, kind.owner);
      furnish(kind, "new_" + kind.owner);
      SERVER.execute(
          "insert into tenant values ('%s', '%s')".formatted(kind, kind.url(kind.owner)));
    }
    String neighbour = Kind.ROWS.url("market").replace("acme", "zenith");
    SERVER.execute("insert into tenant values ('NEIGHBOUR', '" + neighbour + "')");
    assertThat(HOW_TO.snippets().get(0).compile(classes)).isEmpty();
    instances.add(launch(classes));
    instances.add(launch(classes));
  }

  @AfterAll
  static void stop() throws InterruptedException {
    for (Running instance : instances) {
      instance.process.destroyForcibly().waitFor();
    }
    SERVER.close();
  }

  @ParameterizedTest
  @EnumSource
  void noAcknowledgedWriteIsLostAndBothInstancesRecover(Kind kind) throws SQLException {
    String target = "new_" + kind.owner;
    awaitEach(PATIENCE, 20, "wrote " + kind);
    CompletableFuture<List<String>> straggler = commitLate(kind);
    SERVER.execute("update tenant set paused = true where id = '" + kind + "'");
    fence(kind);
    try (PoolRegistry pools = PoolRegistry.builder().build();
        Database from = pools.connect(SERVER.superuser().withDatabase(kind.copyFrom).url());
        Database to = pools.connect(SERVER.superuser().withDatabase(target).url())) {
      String own = "select name from " + kind.table + " where tenant = 'acme'";

      for (var row : from.query(own)) {
        to.execute("insert into " + kind.table + " values ('acme', ?)", row.get("name"));
      }
      awaitEach(RECOVERY, 1, "failed " + kind + " 503");
      SERVER.execute(
          "update tenant set paused = false, url = '%s' where id = '%s'"
              .formatted(kind.url(target), kind));
      awaitEach(RECOVERY, 1, "wrote " + kind + " " + target);
      awaitEach(PATIENCE, 60, "wrote " + kind + " " + target);

      List<Object> lost = new ArrayList<>(acknowledged(kind));
      lost.addAll(straggler.join());
      to.query(own).forEach(row -> lost.remove(row.get("name")));
      assertThat(lost).isEmpty();

      // An instance that only reads must meet the fence too, even if it would find no row.
      try (Connection stale = pools.dataSource(kind.url(kind.owner)).getConnection()) {
        assertThatThrownBy(
                () -> stale.createStatement().execute("select * from item where name = ''"))
            .hasFieldOrPropertyWithValue("SQLState", "42501");
      } catch (SQLException refused) {
        assertThat(refused.getSQLState()).isEqualTo("3D000");
      }
    }
    assertThat(instances)
        .allMatch(each -> each.count("wrote NEIGHBOUR") > 0 && each.count("failed NEIGHBOUR") == 0);
  }

  /** A write from before the fence, which is committed after a copy that does not wait for it. */
  private static CompletableFuture<List<String>> commitLate(Kind kind) throws SQLException {
    Tenant login = new Tenant(kind.owner, "secret", kind.owner, SERVER.port());
    Connection connection = login.open();
    connection.setAutoCommit(false);
    connection
        .createStatement()
        .execute("set app.tenant = 'acme'; insert into " + kind.table + " values ('acme', 'late')");
    return CompletableFuture.supplyAsync(
        () -> {
          try (connection) {
            connection.commit();
            return List.of("late");
          } catch (SQLException terminated) {
            return List.of();
          }
        },
        CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS));
  }

  @SuppressWarnings("EnumOrdinal") // the kinds are in the page's order
  private static void fence(Kind kind) {
    List<FencedCodeBlock> fences =
        HOW_TO.nodes(FencedCodeBlock.class).stream()
            .filter(block -> block.getInfo().equals("sql"))
            .toList();
    for (String statement : fences.get(kind.ordinal()).getLiteral().split(";\n(?=[a-z])", -1)) {
      SERVER.execute(kind.fenceIn, statement);
    }
  }

  private static List<String> acknowledged(Kind kind) {
    return instances.stream()
        .flatMap(instance -> instance.lines.stream())
        .filter(line -> line.startsWith("wrote " + kind))
        .map(line -> line.substring(line.lastIndexOf(' ') + 1))
        .toList();
  }

  private static void awaitEach(Duration limit, int lines, String prefix) {
    await(prefix)
        .atMost(limit)
        .pollInterval(Duration.ofMillis(10))
        .until(() -> instances.stream().allMatch(each -> each.count(prefix) >= lines));
  }

  private static void furnish(Kind kind, String database) {
    SERVER.execute("create database " + database + " owner " + kind.owner);
    SERVER.execute(
        database,
        switch (kind) {
          case DATABASE ->
              "set role acme; create table item (tenant text default 'acme', name text)";
          // A write that fell through to the second schema of the path would be lost.
          case SCHEMA ->
              """
              set role shop;
              create table public.item (name text);
              create schema tenant_acme create table item (tenant text default 'acme', name text)
              """;
          case ROWS ->
              """
              create table item (tenant text default current_setting('app.tenant'), name text);
              create index on item (tenant);
              alter table item enable row level security;
              create policy own_rows on item using (tenant = current_setting('app.tenant'));
              grant select, insert on item to market
              """;
        });
  }

  private static Running launch(Path classes) throws IOException {
    Process process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Instance.class.getName(),
                classes.toString(),
                SERVER.superuser().url(),
                "DATABASE",
                "SCHEMA",
                "ROWS",
                "NEIGHBOUR")
            .redirectErrorStream(true)
            .start();
    Running running = new Running(process, new ConcurrentLinkedQueue<>());
    Thread reader =
        new Thread(() -> process.inputReader(UTF_8).lines().forEach(running.lines::add));
    reader.setUncaughtExceptionHandler((thread, closed) -> {}); // The process is killed at the end.
    reader.start();
    return running;
  }
}
