package io.rockpool.ssh;

import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.ConnectionString;
import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import io.rockpool.Tunnel;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Statistics;
import io.rockpool.testkit.Tenant;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Times requests through OpenSSH and microsocks against a direct target, all on loopback. Its name
 * keeps it out of the normal build; run it with {@code -Dtest=TunnelTiming}.
 */
class TunnelTiming {
  private static final int ROUNDS = 9;
  private static final int REQUESTS = 3000;

  @Test
  void time(@TempDir Path directory) throws Exception {
    PostgresServer server = PostgresServer.shared();
    int socksPort = PostgresServer.freePort();
    Process socks =
        new ProcessBuilder("microsocks", "-i", Tenant.HOST, "-p", "" + socksPort)
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    try (OpenSsh sshd = new OpenSsh(directory);
        PoolRegistry pools = PoolRegistry.builder().build()) {
      Tunnel ssh =
          SshTunnel.builder(Tenant.HOST, sshd.port, OpenSsh.USER)
              .hostKey(sshd.hostKey())
              .privateKey(sshd.newKey("-t", "ed25519", "-N", ""))
              .build();
      ConnectionString direct = ConnectionString.parse(server.newTenant().url());
      List<String> names = List.of("direct", "SOCKS5", "SSH");
      List<ConnectionString> urls =
          List.of(
              direct,
              direct.withTunnel(Tunnel.socks5(Tenant.HOST, socksPort)),
              direct.withTunnel(ssh));
      long[][] cold = new long[urls.size()][ROUNDS];
      long[][] borrow = new long[urls.size()][ROUNDS];
      long[][] request = new long[urls.size()][ROUNDS];
      for (int round = 0; round < ROUNDS; round++) {
        for (int way = 0; way < urls.size(); way++) {
          ConnectionString url = urls.get(way);
          Set<Object> backends = new HashSet<>();
          Callable<?> query =
              () -> {
                try (Database db = pools.connect(url)) {
                  return backends.add(db.query("select pg_backend_pid()"));
                }
              };
          cold[way][round] = meanNanos(1, query);
          request[way][round] = meanNanos(REQUESTS, query);
          borrow[way][round] =
              meanNanos(
                  20 * REQUESTS,
                  () -> {
                    try (Database db = pools.connect(url)) {
                      db.getConnection().close();
                      return null;
                    }
                  });
          assertThat(backends).as("one connection serves every request").hasSize(1);
          pools.drain(url, Duration.ofSeconds(10)).close();
        }
      }
      for (int way = 0; way < urls.size(); way++) {
        System.out.printf(
            "%-7s first request %.1f ms, later request %.1f us, borrow alone %.2f us%n",
            names.get(way),
            median(cold[way]) / 1e6,
            median(request[way]) / 1e3,
            median(borrow[way]) / 1e3);
      }
    } finally {
      socks.destroyForcibly();
    }
  }

  private static long meanNanos(int times, Callable<?> work) throws Exception {
    long start = System.nanoTime();
    for (int i = 0; i < times; i++) {
      work.call();
    }
    return (System.nanoTime() - start) / times;
  }

  private static double median(long[] values) {
    return Statistics.median(Arrays.stream(values).asDoubleStream().toArray());
  }
}
