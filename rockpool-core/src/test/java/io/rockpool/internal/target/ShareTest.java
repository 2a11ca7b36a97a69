package io.rockpool.internal.target;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ShareTest {
  private static final String CLOUD_SQL =
      "socketFactory=com.google.cloud.sql.postgres.SocketFactory&";

  @ParameterizedTest
  @CsvSource({
    "postgres.one@pooler.test/db, postgres.two@pooler.test/db, false",
    "app.one@eu.pooler.supabase.com/db, app.two@eu.pooler.supabase.com/db, false",
    "app.one@eu.pooler.supabase.com/db, postgres.one@eu.pooler.supabase.com/db, true",
    "john.doe@db.test/db, jane.roe@db.test/db, true",
    "john.doe@db.test/db, postgres@db.test/db?sslmode=require, true",
    "u@dummy/db?CLOUDcloudSqlInstance=p:r:one, u@dummy/db?CLOUDcloudSqlInstance=p:r:two, false",
    "u@dummy/db?CLOUDcloudSqlInstance=p:r:one, v@dummy/db?CLOUDsocketFactoryArg=p:r:one, true",
    "u@db.test/db?cloudSqlInstance=p:r:one, u@db.test/db, true",
  })
  void stringsShareABudgetExactlyWhenTheyReachOneServer(String one, String other, boolean same)
      throws SQLException {
    assertThat(share(one).equals(share(other))).isEqualTo(same);
  }

  @Test
  void aDrainThatNamesNoProjectCoversThemAll() throws SQLException {
    assertThat(share("admin@db.test/db").includes(share("postgres.old@db.test/db"))).isTrue();
    assertThat(share("postgres.old@db.test/db").includes(share("admin@db.test/db"))).isFalse();
  }

  @Test
  void oneAddressBehindTwoGatewaysIsTwoServers() throws SQLException {
    Target target = Access.parse("postgresql://u@10.0.0.5/db").target();
    Function<Gateway, Share> via =
        gateway -> Share.of(target, new Route(target.hosts().get(0), gateway, Map.of()));
    Share one = via.apply(new Gateway("ssh", "ann", new Address("one.test", 22)));

    assertThat(one)
        .hasToString("10.0.0.5:5432 via one.test:22")
        .isEqualTo(via.apply(new Gateway("ssh", "bob", new Address("one.test", 22))))
        .isNotEqualTo(via.apply(new Gateway("ssh", "ann", new Address("two.test", 22))));
  }

  private static Share share(String url) throws SQLException {
    Target target = Access.parse("postgresql://" + url.replace("CLOUD", CLOUD_SQL)).target();
    return Share.of(target, Route.of(target, target.hosts().get(0), target.loginParameters()));
  }
}
