package io.rockpool.fleet;

import static io.rockpool.Support.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ThreeJvmsTest {
  /**
   * @param room what the server has for the three: less than one wants, all that one wants and one
   *     more, or all that two want. A process that has all it wants is never refused.
   */
  @ParameterizedTest
  @ValueSource(ints = {Member.BUDGET - 1, Member.BUDGET + 1, 2 * Member.BUDGET})
  void allProgressWithoutErrorsBeyondMaxConnectionsALateStarterToo(int room, @TempDir Path logs)
      throws Exception {
    try (var server = PostgresServer.withRoomFor(room);
        Member first = new Member(logs.resolve("first"), server.superuser().url());
        Member second = new Member(logs.resolve("second"), server.superuser().url());
        Member late = new Member(logs.resolve("late"), server.superuser().url())) {
      List<Tenant> tenants = server.newTenants(12);
      List<String> urls = tenants.stream().map(Tenant::url).toList();
      List<Member> all = List.of(first, second, late);
      for (Member member : all) {
        assertThat(member.counts().served()).isZero();
      }

      // One target each is the hard case: nobody has a reason of their own to close a connection.
      first.load(urls.subList(0, 1));
      eventually(
          () -> assertThat(server.sessions(tenants)).isEqualTo(Math.min(room, Member.BUDGET)));
      second.load(urls.subList(1, 2));
      assertProgress(List.of(first, second));
      eventually(() -> assertThat(server.sessions(tenants)).isEqualTo(room));
      late.load(urls.subList(2, 3));
      assertProgress(all);
      assertProgress(all);

      all.forEach(member -> member.load(urls));
      assertProgress(all);

      for (Member member : room < Member.BUDGET ? all : List.of(late)) {
        assertThat(member.counts().refusedLogins()).as("logins that met 53300").isPositive();
      }
    }
  }

  /** Each serves several requests a thread, while the others keep up their load. */
  private static void assertProgress(List<Member> members) throws IOException {
    List<Long> before = new ArrayList<>();
    for (Member member : members) {
      before.add(member.counts().served());
    }
    for (int i = 0; i < members.size(); i++) {
      Member member = members.get(i);
      long goal = before.get(i) + 60;
      eventually(() -> assertThat(member.counts().served()).isGreaterThan(goal));
    }
  }
}
