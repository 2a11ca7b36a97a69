package io.rockpool.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.Date;
import java.sql.SQLException;
import java.sql.Time;
import java.sql.Timestamp;
import java.util.List;
import org.junit.jupiter.api.Test;

class BindingTest extends OnOneConnection {
  private static final List<String> NAMES = List.of("kelp", "crab");

  @Test
  void aCollectionIsRefusedWhereTheServerExpectsOneValue() throws SQLException {
    db.execute("create table t (id int, name text, doc jsonb); insert into t values (1, 'kelp')");
    assertRefused("delete from t where name not in (?)", NAMES);
    assertRefused("delete from t where name not in (?)", List.of());
    assertRefused("delete from t where name not in (?)", new String[] {"kelp"});
    assertRefused("delete from t where name not in (?::text)", List.of(1));
    assertRefused("delete from t where name <> cast(? as text)", NAMES);
    assertRefused("delete from t where name <> $1", NAMES);
    assertRefused("delete from t where name <> all(array[?])", NAMES);
    assertRefused("delete from t where id not in (?)", List.of(1, 2));
    assertRefused("select * from t where name in (?)", NAMES);
    assertRefused("select * from t where id in (?)", List.of(1, 2));
    assertRefused("select lower(?)", NAMES);
    assertRefused("insert into t (doc) values (?)", List.of());
    assertRefused("insert into t (doc) values (?::jsonb)", List.of());
    assertRefused("insert into t (name) values (?)", List.of(1, 2));
    assertRefused("insert into t (name) select ?", List.of(1, 2));
    assertRefused("update t set name = ?", List.of(1, 2));
    assertRefused("update t set name = (?) returning id", List.of(1, 2));
    assertRefused("update t set name = case when true then ? end", List.of(1, 2));
    assertRefused("select 1; update t set name = ?", NAMES);
    assertThat(value("select string_agg(t::text, '') from t")).isEqualTo("(1,kelp,)");
  }

  private void assertRefused(String sql, Object collection) {
    assertThatThrownBy(() -> db.execute(sql, collection), "%s", sql)
        .isInstanceOf(SQLException.class)
        .hasMessageContainingAll("= any(?)", "<> all(?)");
  }

  @Test
  void aCollectionIsAnArrayWhereTheServerExpectsOne() throws SQLException {
    db.execute(
        """
        create type mood as enum ('kelp', 'crab');
        create domain words as text[];
        create table t (ids int8[], names varchar[], moods mood[], words words)
        """);
    db.execute("insert into t values (?, ?, ?, ?)", List.of(1), NAMES, NAMES, NAMES);
    db.execute(
        "update t set ids = array_cat(?, ?) where moods && ?", List.of(1), List.of(2), NAMES);
    assertThat(db.queryOne("select * from t where names in (?)", NAMES).orElseThrow().values())
        .containsExactly(List.of(1L, 2L), NAMES, NAMES, NAMES);
    assertThat(value("select 'kelp' <> all(?)", NAMES)).isEqualTo(false);
    assertThat(value("select '{\"crab\":1}'::jsonb ??| ?", NAMES)).isEqualTo(true);
    assertThat(value("select ? || ?", List.of(1), List.of(2))).isEqualTo(List.of(1, 2));
    assertThat(db.execute("select 1; update t set names = ?", NAMES)).isEqualTo(2);
  }

  @Test
  void aCollectionInAScriptThatMakesItsTableNeedsACast() throws SQLException {
    String script = "create table t (names text[]); insert into t values (%s)";
    assertThatThrownBy(() -> db.execute(script.formatted("?"), NAMES))
        .hasMessageContaining("?::text[]");
    assertThat(db.execute(script.formatted("?::text[]"), NAMES)).isOne();
  }

  @Test
  void aRefusedCollectionLeavesTheTransactionUsable() throws SQLException {
    db.begin();
    db.execute("insert into item values (1)");
    assertFails("42804", () -> db.execute("delete from item where id::text not in (?)", NAMES));
    db.commit();
    assertThat(committedItems()).isOne();
  }

  @Test
  void numberedPlaceholdersWork() throws SQLException {
    assertThat(value("select $2 || $1 || $2 || '$1' /* $3 */", "a", "b")).isEqualTo("bab$1");
    assertThat(value("select $1 is null or 1 = $1", "1")).isEqualTo(true);
    assertThat(value("select $1::jsonb?$2", "{\"a\":1}", "a")).isEqualTo(true);
    assertThat(value("select 2 = any($1)", List.of(1, 2))).isEqualTo(true);
    assertThat(db.execute("insert into item values ($1); select $1", 1)).isEqualTo(2);
    assertFails("22023", () -> db.query("select $1"));
    assertFails("22023", () -> db.query("select $0", 1));
    assertFails("22023", () -> db.query("select $2", 1, 2));
    assertFails("22023", () -> db.query("select $1, $99999999999", 1, 2));
    assertThatThrownBy(() -> db.query("select $1, ?", 1, 2)).hasMessageContaining("not both");
  }

  @Test
  void theParametersOfAFunctionOrOfPrepareAreNotPlaceholders() throws SQLException {
    db.execute("create function twice(int) returns int return $1 * 2");
    assertThat(value("prepare p as select twice($1); execute p(2)")).isEqualTo(4);
  }

  @Test
  void aQuestionMarkIsAnOperatorInAQueryWithNoValues() throws SQLException {
    String doc = "select '{\"a\":1}'::jsonb ";
    for (String test : List.of("? 'a'", "?? 'a'", "?| array['a']", "?& '{a}'", "@? '$.a'")) {
      assertThat(value(doc + test)).as(test).isEqualTo(true);
    }
    assertFails("22023", () -> db.query("select * from item where id = ? order by id"));
    assertThatThrownBy(() -> db.query(doc + "? ?", "a")).hasMessageContaining("??");
  }

  @Test
  void theDatesOfJavaSqlWorkInANullTest() throws SQLException {
    Timestamp noon = Timestamp.valueOf("2024-01-01 12:00:00");
    for (Object date : List.of(noon, Date.valueOf("2024-01-01"), Time.valueOf("12:00:00"))) {
      assertThat(value("select ? is null", date)).isEqualTo(false);
    }
    assertThat(value("select ? is null or now() > ?", noon, noon)).isEqualTo(true);
    assertThatThrownBy(() -> value("select (?) is null", noon)).hasMessageContaining("?::");
  }
}
