package io.rockpool.demo;

import static java.util.stream.Collectors.toMap;

import io.rockpool.PoolRegistry;
import java.io.PrintStream;
import java.util.Map;

/** One run: a registry, the service on it, and traffic through the service. */
final class Demo {
  private Demo() {}

  /** Tells whether every bound held and every request got its own tenant's answer. */
  static boolean run(Options options, Tenants tenants, PrintStream out)
      throws InterruptedException {
    Map<String, String> catalog =
        tenants.all().stream().collect(toMap(Tenants.Entry::name, Tenants.Entry::url));
    try (PoolRegistry pools =
            tenants
                .registry()
                .maxPools(options.maxPools)
                .poolSize(options.poolSize())
                .maxConnectionsPerServer(options.maxConnections)
                .maxConnections(options.maxConnections)
                .build();
        Service service =
            new Service(pools, catalog, tenants.query(), options.port, options.clients + 4)) {
      out.printf("Serving on loopback. Try: curl %s%s1%n", service.address(), Service.TENANTS);
      boolean held = true;
      if (options.seconds > 0) {
        Traffic traffic = new Traffic(service.address(), tenants.all(), options);
        Report report = new Report(options, tenants, pools, traffic, out);
        report.follow();
        held = report.summarize();
      }
      if (options.serve) {
        out.printf("%nServing until Ctrl-C. Try: curl %s/stats%n", service.address());
        tenants.close();
        Thread.sleep(Long.MAX_VALUE);
      }
      return held;
    }
  }
}
