package io.rockpool.benchmarks;

import io.rockpool.benchmarks.app.JdbcShop;
import io.rockpool.benchmarks.app.Operation;
import io.rockpool.benchmarks.app.Visit;
import io.rockpool.benchmarks.contenders.Contender;
import io.rockpool.benchmarks.contenders.Entrant;
import io.rockpool.benchmarks.contenders.OnePool;
import io.rockpool.benchmarks.contenders.Target;
import io.rockpool.benchmarks.contenders.Way;
import io.rockpool.benchmarks.jpa.JpaShop;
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
    Workload workload = scenario.workload();
    int budget = workload.budget();
    Request request = scenario.request();
    if (scenario.way() == Way.JPA && !entrant.isPeer()) {
      return new Jpa(
          JpaShop.onRockpool(entrant.poolSize(budget), entrant.budget(budget), targets), request);
    }
    Contender contender = entrant.open(budget, workload.threads(), scenario.way(), targets.get(0));
    return scenario.way() == Way.JPA
        ? new Jpa(JpaShop.on((OnePool) contender), request)
        : new Jdbc(contender, request, workload.hold().toNanos());
  }

  private static Operation operation(Request request, int item) {
    return request.operations().get(item % request.operations().size());
  }

  private static Visit visit(Request request, Target target, int item) {
    return new Visit(target, item / request.operations().size());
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
            if (statements.ofApplication()) {
              JdbcShop.run(
                  contender,
                  connection,
                  operation(statements, item),
                  visit(statements, target, item));
            } else {
              statements.run(connection, target, item);
            }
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

  /** Calls the application's repositories. */
  record Jpa(JpaShop shop, Request statements) implements Service {
    @Override
    public void request(int thread, Target target, int item) {
      if (statements == Request.FIND_BY_ID) {
        shop.findById(new Visit(target, item));
      } else {
        shop.run(operation(statements, item), visit(statements, target, item));
      }
    }

    @Override
    public void close() {
      shop.close();
    }
  }
}
