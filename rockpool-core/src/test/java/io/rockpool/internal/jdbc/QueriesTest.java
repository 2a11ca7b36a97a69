package io.rockpool.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.Database;
import io.rockpool.testkit.Relay;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.postgresql.util.PGobject;

class QueriesTest extends OnOneConnection {
  @Test
  void rowsKeepColumnOrderAndCannotBeChanged() throws SQLException {
    List<Map<String, Object>> rows = db.query("select 1 as z, null as \"A\", 'x' as m");
    Map<String, Object> row = rows.get(0);
    assertThat(row.keySet()).containsExactly("z", "A", "m");
    assertThat(row.values()).containsExactly(1, null, "x");
    assertThat(row.containsKey("A")).isTrue();
    assertThat(row.containsKey("a")).isFalse();
    assertThat(row.get("missing")).isNull();
    for (Runnable change :
        List.<Runnable>of(
            rows::clear,
            row::clear,
            () -> row.put("z", 2),
            () -> row.remove("z"),
            () -> row.entrySet().iterator().next().setValue(2))) {
      assertThatThrownBy(change::run).isInstanceOf(UnsupportedOperationException.class);
    }
  }

  @Test
  void duplicateLabelsAndSeveralRowsForQueryOneAreErrors() throws SQLException {
    assertFails("42702", () -> db.query("select 1 as a, 2 as a where false"));
    assertFails("21000", () -> db.queryOne("select generate_series(1, 2)"));
    assertThat(db.queryOne("select 1 where false")).isEmpty();
    assertThat(db.queryOne("select 1 as a")).contains(Map.of("a", 1));
  }

  @Test
  void anyStatementSuitsEitherMethod() throws SQLException {
    assertThat(db.execute("insert into item values (1), (2) returning id")).isEqualTo(2);
    assertThat(db.execute("select * from item")).isEqualTo(2);
    assertThat(db.query("insert into item values (?)", 3)).isEmpty();
    assertThat(db.execute("insert into item values (?); delete from item where id < ?", 4, 3))
        .isEqualTo(3);
    assertThat(db.query("select 1, 2; select min(id) from item; analyze item"))
        .containsExactly(Map.of("min", 3));
    assertThat(db.execute("")).isZero();
    assertThat(committedItems()).isEqualTo(2);
  }

  @Test
  void parametersAreBoundNotPasted() throws SQLException {
    String text = "'); drop table item; -- \\ \" ? $1 {NULL} é🦀";
    assertThat(value("select ?", text)).isEqualTo(text);
    assertThat(value("select ?", List.of(text, "NULL", ""))).isEqualTo(List.of(text, "NULL", ""));
    assertThat(sessionsWhere("query = 'select $1'")).isOne();
    assertFails("22023", () -> db.query("select ?, ?", 1));
    assertFails("22023", () -> db.query("select ?", 1, 2));
  }

  @Test
  void aRequestIsOneRoundTrip() throws SQLException {
    db.execute(
        """
        create type mood as enum ('ok');
        create domain age as int;
        create table t (id serial, m mood, ms mood[], ages age[], i interval);
        insert into t values (1, 'ok', '{ok}', '{1}', '1 day')
        """);
    String sql = "select * from t where m = ? and id = any(?) and i < ?";
    Object[] parameters = {"ok", List.of(1), Duration.ofDays(2)};
    try (Relay relay = Relay.to(SERVER);
        Database far = pools.connect(tenant.via(relay).url())) {
      for (int i = 0; i < 40; i++) {
        far.query(sql, parameters); // The driver looks the array types up, and Rockpool the names.
      }
      long before = relay.roundTrips();
      for (int i = 0; i < 8; i++) {
        assertThat(far.query(sql, parameters)).hasSize(1);
      }
      assertThat(relay.roundTrips() - before).isEqualTo(8);
    }
  }

  @Test
  void aClosedHandleRefusesAndOthersGoOn() throws SQLException {
    Database other = pools.connect(tenant.url());
    assertThat(other.toString()).contains(tenant.address()).doesNotContain(tenant.password());
    other.close();
    other.close();
    assertFails("08003", () -> other.query("select 1"));
    assertFails("08003", other::getConnection);
    assertFails("08003", other::begin);
    assertFails("08003", other::commit);
    assertFails("08003", other::rollback);
    assertThat(pools.stats().handles()).isOne();
    assertThat(value("select 1")).isEqualTo(1);
  }

  @Test
  void frameworksCanConfigureTheDataSourceButNotChangeTheLogin() throws SQLException {
    db.setLoginTimeout(5);
    db.setLogWriter(new PrintWriter(new StringWriter()));
    assertThat(db.unwrap(Database.class)).isSameAs(db);
    assertThat(db.isWrapperFor(String.class)).isFalse();
    assertFails("0A000", () -> db.getConnection("postgres", "x"));
  }

  @Test
  void anErrorInsideTheDriverEndsTheTransactionAndFreesTheConnection() throws SQLException {
    PGobject overflowing =
        new PGobject() {
          @Override
          public String getValue() {
            throw new StackOverflowError();
          }
        };
    overflowing.setType("text");
    assertThatThrownBy(() -> db.query("select ?", overflowing))
        .isInstanceOf(StackOverflowError.class);
    db.begin();
    db.execute("insert into item values (1)");
    assertThatThrownBy(() -> db.query("select ?", overflowing))
        .isInstanceOf(StackOverflowError.class);
    assertFails("08003", () -> db.query("select 1"));
    assertFails("08003", db::commit);
    assertThat(value("select count(*) from item")).isEqualTo(0L);
  }
}
