package io.rockpool.benchmarks;

import io.rockpool.benchmarks.contenders.Contender;
import io.rockpool.benchmarks.contenders.Entrant;
import io.rockpool.benchmarks.contenders.OnePool;
import io.rockpool.benchmarks.contenders.Target;
import io.rockpool.benchmarks.contenders.Way;
import io.rockpool.benchmarks.jpa.Shop;
import java.sql.SQLException;
import java.util.List;

/** The application under load: a contender, and the code that a request runs on it. */
interface Service extends AutoCloseable {
  /** Throws unless the answer is the right one, and the tenant's own. */
  void request(int thread, Target target, int item) throws SQLException, InterruptedException;

  @Override
  void close() throws SQLException;

  static Service start(Entrant entrant, Scenario scenario, List<Target> targets)
      throws SQLException {
    int budget = scenario.workload().budget();
    if (scenario.way() == Way.JPA && !entrant.isPeer()) {
      return new Jpa(Shop.onRockpool(budget, targets));
    }
    Contender contender =
        entrant.open(budget, scenario.workload().threads(), scenario.way(), targets.get(0));
    return scenario.way() == Way.JPA
        ? new Jpa(Shop.on((OnePool) contender))
        : new Jdbc(contender, scenario.request(), scenario.workload().hold().toNanos());
  }

  /** Connects, runs the statements, holds and closes. */
  record Jdbc(Contender contender, Request statements, long holdNanos) implements Service {
    @Override
    public void request(int thread, Target target, int item)
        throws SQLException, InterruptedException {
      contender.serve(
          thread,
          target,
          connection -> {
            statements.run(connection, target, item);
            if (holdNanos > 0) {
              Load.parkUntil(System.nanoTime() + holdNanos);
            }
          });
    }

    @Override
    public void close() throws SQLException {
      contender.close();
    }
  }

  /** Calls a repository's {@code findById}. */
  record Jpa(Shop shop) implements Service {
    @Override
    public void request(int thread, Target target, int item) throws SQLException {
      int id = item % Tables.STOCK;
      Request.check(
          shop.find(target.name(), id)
              .filter(
                  found ->
                      found.price() == id * Tables.PRICE_PER_ID
                          && found.tenant().equals(target.name()))
              .isPresent(),
          target);
    }

    @Override
    public void close() {
      shop.close();
    }
  }
}
