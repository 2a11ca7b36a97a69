package io.rockpool.quarkus.deployment;

import static org.assertj.core.api.Assertions.assertThat;

import io.quarkus.arc.Arc;
import io.quarkus.arc.ManagedContext;
import io.quarkus.hibernate.orm.PersistenceUnitExtension;
import io.quarkus.hibernate.orm.runtime.tenant.TenantResolver;
import io.quarkus.test.QuarkusUnitTest;
import io.rockpool.quarkus.AsTenant;
import io.rockpool.quarkus.RequestTenant;
import io.rockpool.quarkus.deployment.timed.own.OwnItem;
import io.rockpool.quarkus.deployment.timed.plain.PlainItem;
import io.rockpool.quarkus.deployment.timed.schemas.SchemasItem;
import io.rockpool.tenant.TenantDirectory;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import jakarta.transaction.Transactional;
import java.util.Arrays;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Times a {@code @Transactional} request that reads one entity, through Rockpool and through Agroal
 * in the same application. Its name keeps it out of the build. Run it with {@code mvn test -pl
 * rockpool-quarkus-deployment -am -Dtest=QuarkusTiming -DargLine=
 * -Dsurefire.failIfNoSpecifiedTests=false}.
 */
class QuarkusTiming {
  private static final int TENANTS = 50;
  private static final int ROUNDS = 15;
  private static final long TURN_NANOS = 200_000_000;
  private static final ThreadLocal<String> CALLER = new ThreadLocal<>();

  @RegisterExtension static final QuarkusUnitTest application = application();

  private static QuarkusUnitTest application() {
    QuarkusUnitTest application =
        new QuarkusUnitTest()
            .withApplicationRoot(
                jar ->
                    jar.addClasses(OwnItem.class, PlainItem.class, SchemasItem.class, Shop.class))
            .overrideConfigKey("quarkus.devservices.enabled", "false")
            .overrideConfigKey("quarkus.hibernate-orm.packages", OwnItem.class.getPackageName())
            .overrideConfigKey("quarkus.hibernate-orm.schemas.multitenant", "SCHEMA");
    for (String unit : new String[] {"plain", "schemas"}) {
      String source = "quarkus.datasource." + unit;
      String hibernate = "quarkus.hibernate-orm." + unit;
      application
          .overrideConfigKey(source + ".db-kind", "postgresql")
          .overrideConfigKey(source + ".jdbc.driver", "org.postgresql.Driver")
          .overrideConfigKey(source + ".jdbc.url", Shop.url() + "&currentSchema=t0")
          .overrideConfigKey(hibernate + ".datasource", unit)
          .overrideConfigKey(hibernate + ".dialect", "PostgreSQL")
          .overrideConfigKey(
              hibernate + ".packages", Shop.class.getPackageName() + ".timed." + unit);
    }
    return application;
  }

  @Singleton
  static class ForRockpool implements TenantDirectory, RequestTenant {
    @Override
    public String url(String tenant) {
      return Shop.url() + "&currentSchema=" + tenant;
    }

    @Override
    public String id() {
      return CALLER.get();
    }
  }

  @Singleton
  @PersistenceUnitExtension("schemas")
  static class ForAgroal implements TenantResolver {
    @Override
    public String getDefaultTenantId() {
      return "t0";
    }

    @Override
    public String resolveTenantId() {
      return CALLER.get();
    }
  }

  @Singleton
  @Transactional
  static class Requests {
    @AsTenant
    String rockpool() {
      return OwnItem.<OwnItem>findById(0L).name;
    }

    String agroal() {
      return PlainItem.<PlainItem>findById(0L).name;
    }

    String agroalWithSchemas() {
      return SchemasItem.<SchemasItem>findById(0L).name;
    }
  }

  @Inject Requests requests;

  @Test
  void compare() throws Exception {
    IntStream.range(0, TENANTS).forEach(tenant -> Shop.recreate("t" + tenant));
    // One thread, which leaves the compiler a core.
    for (int warmUp = 0; warmUp < 36; warmUp++) {
      turn(requests::rockpool, warmUp % 2 == 0 ? 1 : TENANTS, 1);
      turn(requests::agroal, 1, 1);
      turn(requests::agroalWithSchemas, TENANTS, 1);
    }
    for (int threads : new int[] {1, 8}) {
      compare(requests::agroal, 1, threads);
      compare(requests::agroalWithSchemas, TENANTS, threads);
    }
  }

  /** The two take turns, and who goes first alternates. */
  private void compare(Supplier<String> agroal, int tenants, int threads) throws Exception {
    double[] ratios = new double[ROUNDS];
    double sum = 0;
    for (int round = 0; round < ROUNDS; round++) {
      double first = round % 2 == 0 ? turn(agroal, tenants, threads) : 0;
      double ours = turn(requests::rockpool, tenants, threads);
      double theirs = round % 2 == 0 ? first : turn(agroal, tenants, threads);
      ratios[round] = ours / theirs;
      sum += theirs;
    }
    Arrays.sort(ratios);
    System.out.printf(
        "%d tenants, %d threads: %.2fx Agroal's %.0f requests/s (quartiles %.2f and %.2f)%n",
        tenants,
        threads,
        ratios[ROUNDS / 2],
        sum / ROUNDS,
        ratios[ROUNDS / 4],
        ratios[ROUNDS * 3 / 4]);
  }

  /** Returns the requests per second. */
  private static double turn(Supplier<String> request, int tenants, int threads) throws Exception {
    long start = System.nanoTime();
    Callable<Integer> caller =
        () -> {
          int count = 0;
          for (; System.nanoTime() - start < TURN_NANOS; count++) {
            send(request, "t" + ThreadLocalRandom.current().nextInt(tenants));
          }
          return count;
        };
    ExecutorService workers = Executors.newFixedThreadPool(threads);
    double total = 0;
    try {
      for (Future<Integer> count : workers.invokeAll(Collections.nCopies(threads, caller))) {
        total += count.get();
      }
    } finally {
      workers.shutdown();
    }
    return total * 1e9 / (System.nanoTime() - start);
  }

  private static void send(Supplier<String> request, String tenant) {
    CALLER.set(tenant);
    ManagedContext context = Arc.container().requestContext();
    context.activate();
    try {
      assertThat(request.get()).isEqualTo("of " + tenant);
    } finally {
      context.terminate();
    }
  }
}
