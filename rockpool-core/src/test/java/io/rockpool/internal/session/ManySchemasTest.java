package io.rockpool.internal.session;

import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.ConnectionString;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Schemas that take turns on one backend. */
class ManySchemasTest extends Borrowers {
  private static final int SCHEMAS = 8;
  private static final String LEAKED = "select coalesce(current_setting('app.x', true), '')";

  private ConnectionString base;

  @BeforeEach
  void manyTenantsOnOneBackend() throws SQLException {
    outside(forEachSchema("create schema @; create table @.t as select '@' v, 1 n;"));
    base = ConnectionString.parse(tenant.url());
    pools = registries.build(it -> it.maxConnections(1));
  }

  @AfterEach
  void dropSchemas() {
    asSuperuser(forEachSchema("drop schema @ cascade;"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          s7           | select v from t   | drop table s7.t; create view s7.t as select public.leak()::text v
          S7           | select v from t   | drop table s7.t; create view s7.t as select public.leak()::text v
          a, s7        | select v from t   | drop table s7.t; create view s7.t as select public.leak()::text v
          "A b" ,s7    | select v from t   | create schema "A b" create view t as select public.leak()::text v
          s7           | select v from t   | alter table s7.t enable row level security, force row level security; create policy p on s7.t using (public.leak() > 0)
          s7           | select t.v from t | alter table s7.t drop v; create function s7.v(s7.t) returns int return public.leak()
          s7           | select n + 1.5 from t | create function s7.f(int, numeric) returns int return public.leak(); create operator s7.+ (function = s7.f, leftarg = int, rightarg = numeric)
          "$user", s7  | select v from t   | create schema authorization current_user create view t as select public.leak()::text v
          """)
  void whatOneSchemaSetsUnseenReachesNoLaterBorrower(String path, String sql, String hiding)
      throws SQLException {
    outside(hiding);
    DataSource odd = pools.dataSource(base.withSetting("search_path", path));
    List<DataSource> others = schemas().subList(0, 2);
    try {
      for (int round = 0; round < 8; round++) {
        rounds(1, others, sql);
        for (DataSource next : List.of(odd, others.get(0))) {
          request(odd, sql);
          assertThat(request(next, LEAKED)).isEmpty();
        }
      }
      assertThat(fullResets()).isZero();
    } finally {
      asSuperuser("drop schema if exists \"A b\", %s cascade".formatted(tenant.user()));
    }
  }

  @Test
  void aMigrationThroughTheRegistryOutdatesTheStatementsOfSchemasThatAreAway() throws SQLException {
    String all = "select * from t";
    rounds(10, schemas(), all);

    request(schemas().get(0), "alter table s1.t add wider int default 7");
    request(schemas().get(2), all);

    pool = schemas().get(1);
    borrow(connection -> assertThat(transaction(connection, all)).isEqualTo("s1|1|7"));
  }

  private List<DataSource> schemas() throws SQLException {
    List<DataSource> all = new ArrayList<>();
    for (int i = 0; i < SCHEMAS; i++) {
      all.add(pools.dataSource(base.withSchema("s" + i)));
    }
    return all;
  }

  /** Gives each tenant one request in each round, and returns the last round's answers. */
  private List<String> rounds(int rounds, List<DataSource> tenants, String sql)
      throws SQLException {
    List<String> answers = new ArrayList<>();
    for (int round = 0; round < rounds; round++) {
      answers.clear();
      for (DataSource each : tenants) {
        answers.add(request(each, sql));
      }
      registries.skip(Duration.ofMillis(100));
    }
    return answers;
  }

  private static String forEachSchema(String sql) {
    return IntStream.range(0, SCHEMAS)
        .mapToObj(i -> sql.replace("@", "s" + i))
        .collect(Collectors.joining());
  }
}
