package io.rockpool.spring;

import static io.rockpool.testkit.Statistics.median;

import io.rockpool.tenant.TenantDirectory;
import io.rockpool.tenant.Tenants;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.JdbcClientAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.JdbcTemplateAutoConfiguration;
import org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration;
import org.springframework.cache.CacheManager;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.annotation.Transactional;

/**
 * Times a primary-key lookup through the starter beside Boot's default pool. Contenders take short
 * turns in shuffled order, and each ratio is the median over rounds. A second HikariCP shows the
 * noise. Arguments: rounds, milliseconds per turn, threads.
 */
public final class StarterTiming {
  private static final int ROWS = 1000;

  private StarterTiming() {}

  public static class Lookups {
    private final JdbcClient jdbc;

    Lookups(JdbcClient jdbc) {
      this.jdbc = jdbc;
    }

    public String plain(int id) {
      return jdbc.sql("select name from item where id = ?").param(id).query(String.class).single();
    }

    @Transactional
    public String transactional(int id) {
      return plain(id);
    }
  }

  @Import(Lookups.class)
  @ImportAutoConfiguration({
    DataSourceAutoConfiguration.class,
    DataSourceTransactionManagerAutoConfiguration.class,
    TransactionAutoConfiguration.class,
    JdbcTemplateAutoConfiguration.class,
    JdbcClientAutoConfiguration.class
  })
  static class Boot {}

  @ImportAutoConfiguration({RockpoolAutoConfiguration.class, TenantAutoConfiguration.class})
  static class Starter {}

  static class WithTenants {
    @Bean
    TenantDirectory directory(Environment environment) {
      return id -> environment.getProperty("spring.datasource.url");
    }

    /** Like Hibernate, makes each borrow watch for a recreated database: the slower path. */
    @Bean
    CacheManager caches() {
      return new ConcurrentMapCacheManager();
    }
  }

  public static void main(String[] args) throws Exception {
    int rounds = Integer.parseInt(args[0]);
    int millis = Integer.parseInt(args[1]);
    int threads = Integer.parseInt(args[2]);
    Tenant login = PostgresServer.shared().newTenant();
    Map<String, ConfigurableApplicationContext> contexts = new LinkedHashMap<>();
    contexts.put("HikariCP", start(login, Boot.class));
    contexts.put("HikariCP again", start(login, Boot.class));
    contexts.put("Rockpool, one URL", start(login, Boot.class, Starter.class));
    contexts.put("Rockpool, tenants", start(login, Boot.class, Starter.class, WithTenants.class));
    stock(contexts.get("HikariCP").getBean(DataSource.class));

    ExecutorService workers = Executors.newFixedThreadPool(threads);
    System.out.printf("%d threads, %d rounds of %d ms%n", threads, rounds, millis);
    try {
      for (boolean transactional : new boolean[] {false, true}) {
        List<IntFunction<String>> requests =
            contexts.values().stream().map(context -> request(context, transactional)).toList();
        race(requests, Math.max(1, rounds / 3), millis, workers, threads); // warm-up
        double[][] rates = race(requests, rounds, millis, workers, threads);
        System.out.println(transactional ? "@Transactional" : "plain");
        int i = 0;
        for (var contender : contexts.entrySet()) {
          double[] own = rates[i++];
          double[] ratios =
              IntStream.range(0, rounds).mapToDouble(r -> own[r] / rates[0][r]).toArray();
          System.out.printf(
              "  %-18s %,8.0f requests/s  %.3fx  (%s)%n",
              contender.getKey(),
              median(own),
              median(ratios),
              contender.getValue().getBean(DataSource.class).getClass().getSimpleName());
        }
      }
    } finally {
      workers.shutdown();
      contexts.values().forEach(ConfigurableApplicationContext::close);
    }
  }

  static void stock(DataSource source) {
    JdbcClient.create(source)
        .sql(
            "create table item as select id, 'item ' || id as name from generate_series(1, "
                + ROWS
                + ") id; alter table item add primary key (id); analyze item")
        .update();
  }

  static ConfigurableApplicationContext start(Tenant login, Class<?>... sources) {
    return new SpringApplicationBuilder(sources)
        .web(WebApplicationType.NONE)
        .bannerMode(Banner.Mode.OFF)
        .run("--spring.datasource.url=" + login.jdbcUrl());
  }

  private static IntFunction<String> request(
      ConfigurableApplicationContext context, boolean transactional) {
    Lookups lookups = context.getBean(Lookups.class);
    IntFunction<String> lookup = transactional ? lookups::transactional : lookups::plain;
    Tenants tenants = context.getBeanProvider(Tenants.class).getIfAvailable();
    return tenants == null ? lookup : id -> tenants.call("acme", () -> lookup.apply(id));
  }

  /** Requests per second, by contender and round. */
  static double[][] race(
      List<IntFunction<String>> requests,
      int rounds,
      int millis,
      ExecutorService workers,
      int threads)
      throws Exception {
    double[][] rates = new double[requests.size()][rounds];
    List<Integer> order = new ArrayList<>(IntStream.range(0, requests.size()).boxed().toList());
    Random random = new Random(1);
    for (int round = 0; round < rounds; round++) {
      Collections.shuffle(order, random);
      for (int i : order) {
        Callable<Double> turn = () -> turn(requests.get(i), millis);
        for (Future<Double> rate : workers.invokeAll(Collections.nCopies(threads, turn))) {
          rates[i][round] += rate.get();
        }
      }
    }
    return rates;
  }

  private static double turn(IntFunction<String> request, int millis) {
    long start = System.nanoTime();
    long elapsed;
    long count = 0;
    do {
      int id = ThreadLocalRandom.current().nextInt(ROWS) + 1;
      if (!request.apply(id).equals("item " + id)) {
        throw new IllegalStateException("Wrong row for " + id);
      }
      count++;
      elapsed = System.nanoTime() - start;
    } while (elapsed < millis * 1_000_000L);
    return count * 1e9 / elapsed;
  }
}
