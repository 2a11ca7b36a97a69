package io.rockpool.differential;

import static io.rockpool.differential.Step.sql;

import io.rockpool.differential.Script.Transaction;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/**
 * Makes random borrowers. None changes what another can read: writes go to a table that nobody
 * reads, or are rolled back. A script's answers thus depend only on its target and the catalog.
 */
final class Scripts {
  /** Looks at the settings with SQL that gives no reason for a reset, so connections stay warm. */
  static final Script GLANCE =
      Script.of(
          sql(
              """
              select nullif(current_setting('app.leak', true), '') as leak,
                'rows:' || nullif(current_setting('app.tenant', true), '') as tenant,
                'schema:' || current_schema() as schema, current_user as role,
                current_setting('TimeZone') as zone, current_setting('DateStyle') as dates,
                current_setting('work_mem') as memory, current_setting('lock_timeout') as timeout,
                current_setting('application_name') as application,
                current_setting('transaction_isolation') as isolation,
                current_setting('transaction_read_only') as read_only"""));

  /** Looks at everything else that a session can keep. */
  static final Script INSPECTION =
      Script.of(
          sql(
              """
              select to_regclass('pg_temp.scratch') is null as no_scratch,
                (select count(*) from pg_locks
                 where locktype = 'advisory' and pid = pg_backend_pid()) as locks,
                (select count(*) from pg_cursors where name = 'held') as cursors,
                (select count(*) from pg_prepared_statements where from_sql) as prepared,
                (select count(*) from pg_listening_channels()) as channels"""),
          sql("select lastval() > 0 as drawn"),
          sql("select currval('shared.counter') > 0 as drawn"),
          new Step.Jdbc("attributes", Scripts::attributes));

  // These two depend on what the driver remembers about types and columns.
  static final Step ARRAY_OF_MOODS = new Step.Jdbc("createArrayOf(mood)", Scripts::arrayOfMoods);
  static final Step UPDATE_ROW = new Step.Jdbc("updateRow", Scripts::updateRow);

  private static final List<Step> SESSION_TENANTS =
      List.of(
          sql("set app.tenant = 'b'"),
          sql("select set_config('app.tenant', ?, false)", "c"),
          sql("set search_path = b, shared"),
          sql("select set_config('search_path', 'c, shared', false)"),
          jdbc("setSchema(b)", connection -> connection.setSchema("b")));

  private static final List<Step> SESSION_STATE =
      List.of(
          sql("set timezone = 'Asia/Tokyo'"),
          sql("set work_mem = '5MB'"),
          sql("set role pg_monitor"),
          sql("set session characteristics as transaction read only"),
          sql("select set_config('app.leak', 'session', false)"),
          sql("do $$ begin perform shared.leak(); end $$"),
          sql("create temp table scratch (id int)"),
          sql("create temp table item as select 1 as id, 'temporary' as owner"),
          sql("declare held cursor with hold for select 1"),
          sql("prepare named as select 1"),
          sql("listen news"),
          sql("select pg_try_advisory_lock_shared(7)"),
          sql("no such statement"),
          jdbc("setReadOnly", connection -> connection.setReadOnly(true)),
          jdbc("setClientInfo", connection -> connection.setClientInfo("ApplicationName", "mine")),
          jdbc(
              "setTransactionIsolation",
              connection ->
                  connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE)));

  /** After each of these, a fresh connection is still on its target's schema and rows. */
  private static final List<Step> RESETS =
      List.of(
          sql("reset all"),
          sql("discard all"),
          sql("reset search_path"),
          sql("set search_path to default"),
          sql("set local search_path to default"),
          sql("reset app.tenant"),
          sql("set app.tenant to default"),
          sql("deallocate all"));

  private final Random random;
  private final List<Topic> topics;

  Scripts(Random random, List<Topic> topics) {
    this.random = random;
    this.topics = topics;
  }

  /** Whether the script asks for another tenant's schema or rows. */
  static boolean changesTenant(Script script) {
    return Stream.of(Topic.LOCAL_ROWS, Topic.LOCAL_SCHEMAS, SESSION_TENANTS)
        .flatMap(List::stream)
        .anyMatch(script.setup()::contains);
  }

  /** The few statements that an application is busy with for a while. */
  List<Step> favourites(Topic topic) {
    List<Step> steps = new ArrayList<>(List.of(pick(topic.steps()), pick(topic.steps())));
    if (random.nextInt(4) == 0) {
      steps.add(pick(pick(topics).steps()));
    }
    return steps.stream().distinct().toList();
  }

  /** A borrower that runs only the favourites. */
  Script ordinary(List<Step> favourites) {
    return script(pick(List.of(Transaction.values())), List.of(), favourites);
  }

  /** One that runs them under a setting of its transaction. */
  Script withLocalSetting(Topic topic, List<Step> favourites) {
    Step setting = pick((random.nextInt(4) == 0 ? pick(topics) : topic).localSettings());
    return script(pick(List.of(Transaction.values()).subList(1, 4)), List.of(setting), favourites);
  }

  /** One that first changes its session, and perhaps resets it by itself. */
  Script untidy(List<Step> favourites) {
    List<Step> setup = new ArrayList<>();
    for (int i = random.nextInt(3); i >= 0; i--) {
      setup.add(pick(pick(List.of(SESSION_TENANTS, SESSION_STATE, SESSION_STATE, RESETS, RESETS))));
    }
    Transaction transaction =
        random.nextBoolean() ? Transaction.NONE : pick(List.of(Transaction.values()));
    return script(transaction, setup, favourites);
  }

  private Script script(Transaction transaction, List<Step> setup, List<Step> body) {
    boolean allSql =
        Stream.concat(setup.stream(), body.stream()).allMatch(Step.Sql.class::isInstance);
    int rounds = random.nextInt(3) == 0 ? 12 : 1;
    // Outside a transaction, each call of a Database is a borrow of its own, and loses the setup.
    boolean suitsDatabase = allSql && (transaction != Transaction.NONE || setup.isEmpty());
    return new Script(suitsDatabase && random.nextBoolean(), transaction, setup, body, rounds);
  }

  <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private interface Setter {
    void on(Connection connection) throws SQLException;
  }

  private static Step jdbc(String name, Setter setter) {
    return new Step.Jdbc(
        name,
        connection -> {
          setter.on(connection);
          return "set";
        });
  }

  private static String attributes(Connection connection) throws SQLException {
    return "%s %s %s %s"
        .formatted(
            connection.isReadOnly(),
            connection.getTransactionIsolation(),
            connection.getSchema(),
            connection.getClientInfo("ApplicationName"));
  }

  private static String arrayOfMoods(Connection connection) throws SQLException {
    try (PreparedStatement statement =
        connection.prepareStatement("select owner from item where m = any (?)")) {
      statement.setArray(1, connection.createArrayOf("mood", new String[] {"calm"}));
      return Step.rows(statement.executeQuery());
    }
  }

  private static String updateRow(Connection connection) throws SQLException {
    boolean autoCommit = connection.getAutoCommit();
    connection.setAutoCommit(false);
    try (Statement statement =
        connection.createStatement(ResultSet.TYPE_FORWARD_ONLY, ResultSet.CONCUR_UPDATABLE)) {
      ResultSet row = statement.executeQuery("select id, first from item");
      row.next();
      row.updateString("first", "updated");
      row.updateRow();
      return Step.rows(statement.executeQuery("select first, second from item"));
    } finally {
      connection.rollback();
      connection.setAutoCommit(autoCommit);
    }
  }
}
