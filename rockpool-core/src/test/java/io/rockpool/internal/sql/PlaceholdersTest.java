package io.rockpool.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PlaceholdersTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "select * from t where v = ?",
        "select * from t where v = ?;",
        "select a, v as w from t where a > 1 and v >= ? order by a",
        "select t.* from t join u on u.id = t.id where (t.v like ?) limit 1",
        "select f(a, b), t.v from t where t.v between ? and ?",
        "select v from t where v in (?, ?) or v = any(?)",
        "insert into t values (?::text, cast(? as jsonb), ?::int[])"
      })
  void theseTypesCannotGoStaleUnnoticed(String sql) {
    assertThat(proofs(sql)).containsOnly(true);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "select a from t where v = ?",
        "select v::text from t where v = ?",
        "select f(a, v, b) from t where v = ?",
        "select count(*) from t where v = ?",
        "select a * v from t where v = ?",
        "select t.* from t, u where u.v = ?",
        "select t.* from t, u where v = ?",
        "select t.v from t, u where u.v = ?",
        "select a as v from t where v = ?",
        "select v from t where a + v = ?",
        "select v from t where v = ? + a",
        "select v from t where v in (?, a)",
        "select v from t where v = any(? || a)",
        "select * from t where f(v) = ?",
        "select * from t where a in (select a from u where v = ?)",
        "select * from t join u using (v) where u.v = ?",
        "select v from t where v = ? union table u",
        "select * into u from t where v = ?",
        "select * from t; delete from u where v = ?",
        "update t set a = 1 where v = ? returning *",
        "insert into t values (?::zip_code, ?::text.own, ?)"
      })
  void theseHaveNoProof(String sql) {
    assertThat(proofs(sql)).containsOnly(false);
  }

  private static List<Boolean> proofs(String sql) {
    Placeholders text = Placeholders.of(sql, true);
    return IntStream.range(0, (int) sql.chars().filter(c -> c == '?').count())
        .mapToObj(index -> text.hasFixedType(index) || text.hasTypeOfResultColumn(index))
        .toList();
  }
}
