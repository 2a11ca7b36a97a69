package io.rockpool.spring;

import static io.rockpool.testkit.Statistics.median;

import io.rockpool.spring.StarterTiming.Boot;
import io.rockpool.spring.StarterTiming.Lookups;
import io.rockpool.spring.StarterTiming.Starter;
import io.rockpool.spring.StarterTiming.WithTenants;
import io.rockpool.tenant.TenantAccessor;
import io.rockpool.tenant.TenantElement;
import io.rockpool.tenant.TenantScope;
import io.rockpool.tenant.Tenants;
import io.rockpool.testkit.PostgresServer;
import jakarta.servlet.ServletException;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import kotlin.coroutines.CoroutineContext;
import kotlin.coroutines.EmptyCoroutineContext;
import kotlinx.coroutines.BuildersKt;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.mock.web.MockHttpServletResponse;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/**
 * Times the lookup of {@link StarterTiming} through each way to set the tenant. Each is compared
 * with plain {@link Tenants#call}, and with that call inside the same coroutine, pipeline or
 * servlet request, whose own cost is not Rockpool's. Arguments: as there.
 */
public final class WaysInTiming {
  private static final String ID = "acme";

  private WaysInTiming() {}

  private record Way(String beside, IntFunction<String> request) {}

  public static class Listener {
    private final Lookups lookups;

    Listener(Lookups lookups) {
      this.lookups = lookups;
    }

    public String receive(@AsTenant String tenant, int id) {
      return lookups.plain(id);
    }
  }

  public static void main(String[] args) throws Exception {
    int rounds = Integer.parseInt(args[0]);
    int millis = Integer.parseInt(args[1]);
    int threads = Integer.parseInt(args[2]);
    ExecutorService workers = Executors.newFixedThreadPool(threads);
    try (var context =
        StarterTiming.start(
            PostgresServer.shared().newTenant(),
            Boot.class,
            Starter.class,
            WithTenants.class,
            Listener.class)) {
      Tenants tenants = context.getBean(Tenants.class);
      StarterTiming.stock(tenants.dataSource(ID));
      Hooks.enableAutomaticContextPropagation();
      Map<String, Way> ways =
          ways(tenants, context.getBean(Lookups.class), context.getBean(Listener.class));
      List<String> names = List.copyOf(ways.keySet());
      List<IntFunction<String>> requests = ways.values().stream().map(Way::request).toList();
      StarterTiming.race(requests, Math.max(1, rounds / 3), millis, workers, threads); // warm-up
      double[][] rates = StarterTiming.race(requests, rounds, millis, workers, threads);
      System.out.printf("%d threads, %d rounds of %d ms%n", threads, rounds, millis);
      for (int i = 0; i < rates.length; i++) {
        String beside = ways.get(names.get(i)).beside();
        System.out.printf(
            "  %-20s %,8.0f requests/s  %.3fx call  %.3fx %s%n",
            names.get(i),
            median(rates[i]),
            ratio(rates[i], rates[0]),
            ratio(rates[i], rates[names.indexOf(beside)]),
            beside);
      }
    } finally {
      workers.shutdown();
    }
  }

  private static Map<String, Way> ways(Tenants tenants, Lookups lookups, Listener listener) {
    IntFunction<String> call = id -> tenants.call(ID, () -> lookups.plain(id));
    IntFunction<String> open =
        id -> {
          try (TenantScope scope = tenants.open(ID)) {
            return lookups.plain(id);
          }
        };
    IntFunction<String> job =
        id -> {
          String[] name = new String[1];
          tenants.job(List.of(ID)).run(tenant -> name[0] = lookups.plain(id));
          return name[0];
        };
    Tenants.Snapshot snapshot = tenants.call(ID, tenants::snapshot);
    TenantFilter none = new TenantFilter(tenants, request -> null);
    TenantFilter early = new TenantFilter(tenants, request -> ID).beforeSecurity();

    Map<String, Way> ways = new LinkedHashMap<>();
    ways.put("call", new Way("call", call));
    ways.put("call again", new Way("call", call));
    ways.put("open", new Way("call", open));
    ways.put("@AsTenant", new Way("call", id -> listener.receive(ID, id)));
    ways.put("job", new Way("call", job));
    ways.put("wrapped task", new Way("call", id -> snapshot.call(() -> lookups.plain(id))));
    ways.put("call in request", new Way("call", id -> request(none, () -> call.apply(id))));
    ways.put(
        "beforeSecurity",
        new Way("call in request", id -> request(early, () -> lookups.plain(id))));
    ways.put(
        "call in coroutine",
        new Way("call", id -> coroutine(EmptyCoroutineContext.INSTANCE, () -> call.apply(id))));
    ways.put(
        "TenantElement",
        new Way(
            "call in coroutine",
            id -> coroutine(new TenantElement(tenants, ID), () -> lookups.plain(id))));
    ways.put("call in Mono", new Way("call", id -> mono("other", () -> call.apply(id))));
    ways.put(
        "TenantAccessor",
        new Way("call in Mono", id -> mono(TenantAccessor.KEY, () -> lookups.plain(id))));
    return ways;
  }

  private static String request(TenantFilter filter, Supplier<String> work) {
    String[] body = new String[1];
    try {
      filter.doFilter(
          new MockHttpServletRequest(),
          new MockHttpServletResponse(),
          (in, out) -> body[0] = work.get());
    } catch (ServletException | IOException e) {
      throw new IllegalStateException(e);
    }
    return body[0];
  }

  private static String coroutine(CoroutineContext context, Supplier<String> work) {
    try {
      return BuildersKt.runBlocking(context, (scope, continuation) -> work.get());
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  private static String mono(String key, Supplier<String> work) {
    return Mono.fromSupplier(work).contextWrite(Context.of(key, ID)).block();
  }

  private static double ratio(double[] own, double[] other) {
    return median(IntStream.range(0, own.length).mapToDouble(r -> own[r] / other[r]).toArray());
  }
}
