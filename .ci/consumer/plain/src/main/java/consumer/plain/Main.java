package consumer.plain;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import io.rockpool.micrometer.RockpoolMetrics;
import java.sql.SQLException;

public final class Main {
  public static void main(String[] args) throws SQLException {
    MeterRegistry meters = new SimpleMeterRegistry();
    try (PoolRegistry pools = PoolRegistry.builder().build()) {
      new RockpoolMetrics(pools).bindTo(meters);
      int sum = 0;
      for (int i = 1; i <= 3; i++) {
        try (Database db = pools.connect(System.getenv("DATABASE_URL"))) {
          sum += (Integer) db.queryOne("select ?::int * 7 as n", i).orElseThrow().get("n");
        }
      }
      double logins =
          meters.get("rockpool.logins").tag("outcome", "success").functionCounter().count();
      System.out.printf(
          "module=%s sum=%d logins=%.0f%n", PoolRegistry.class.getModule().getName(), sum, logins);
    }
  }
}
