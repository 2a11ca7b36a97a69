package io.rockpool.fleet;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.internal.pool.Limits;
import io.rockpool.internal.pool.Pools;
import io.rockpool.internal.pool.Request;
import io.rockpool.internal.pool.Request.Answer;
import io.rockpool.internal.pool.Scope;
import io.rockpool.internal.target.Access;
import io.rockpool.internal.target.Fingerprinter;
import io.rockpool.internal.target.Route;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** On the state machine and a made-up clock: on a real one, any pace looks jittered. */
class RetryPaceTest {
  private long millis;

  @Test
  void retriesAfter53300AreSpacedAndJittered() throws SQLException {
    Limits limits = new Limits(10, false, 8, 10, host -> 10, Long.MAX_VALUE, Long.MAX_VALUE);
    Pools<Object, Void> pools =
        new Pools<>(limits, () -> MILLISECONDS.toNanos(millis), new Random(1));
    Access access = Access.parse("postgresql://shop:secret@db.invalid/orders");
    Request request = new Request(true, 0, Long.MAX_VALUE);
    pools.enter(request, new Fingerprinter().key(access), access.target(), 4, this);
    List<Long> pauses = new ArrayList<>();

    while (pauses.size() < 50) {
      long refusedAt = millis;
      pools.ask(request, new Route(access.target().hosts().get(0), null, Map.of()), true, false);
      while (request.answer() == Answer.WAIT && millis - refusedAt < 1000) {
        millis++;
        pools.review();
      }
      assertThat(request.answer()).isEqualTo(Answer.OPEN);
      pools.throttled(request, Scope.SERVER);
      pauses.add(millis - refusedAt);
    }

    assertThat(pauses.remove(0)).as("the first login").isZero();
    assertThat(pauses).allMatch(pause -> pause >= 20 && pause <= 82);
    assertThat(Set.copyOf(pauses)).hasSizeGreaterThan(10);
  }
}
