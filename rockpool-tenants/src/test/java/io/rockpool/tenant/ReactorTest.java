package io.rockpool.tenant;

import static io.rockpool.tenant.StagesTest.NO_TENANT;
import static io.rockpool.tenant.TenantsTest.PATIENCE;
import static io.rockpool.tenant.TenantsTest.a;
import static io.rockpool.tenant.TenantsTest.b;
import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.context.ContextRegistry;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;

class ReactorTest extends Fixture {
  final Tenants tenants = tenants(Map.of("a", a.url(), "b", b.url())::get);

  @BeforeEach
  void register() {
    ContextRegistry.getInstance().registerThreadLocalAccessor(new TenantAccessor(tenants));
    Hooks.enableAutomaticContextPropagation();
  }

  @AfterEach
  void unregister() {
    Hooks.disableAutomaticContextPropagation();
    ContextRegistry.getInstance().removeThreadLocalAccessor(TenantAccessor.KEY);
    assertThat(tenants.current()).isEmpty();
    assertThat(logged).isEmpty();
  }

  @Test
  void eachPipelineKeepsItsTenantAcrossSchedulers() {
    Mono<String> query =
        Mono.delay(Duration.ofMillis(1)).publishOn(Schedulers.boundedElastic()).map(x -> user());
    List<String> users =
        Flux.range(0, 200)
            .flatMapSequential(i -> as(i % 2 == 0 ? "a" : "b", query), 8)
            .collectList()
            .block(PATIENCE);
    for (int i = 0; i < 200; i++) {
      assertThat(users.get(i)).isEqualTo((i % 2 == 0 ? a : b).user());
    }
    assertThat(query.block(PATIENCE)).isEqualTo(NO_TENANT);
    assertThat(tenants.call("b", () -> query.block(PATIENCE))).isEqualTo(b.user());
  }

  @Test
  void pipelineKeepsItsTenantWhenAnotherCompletesItsFuture() {
    CompletableFuture<String> shared = new CompletableFuture<>();
    var ofB = as("b", Mono.fromFuture(shared).map(x -> user())).toFuture();
    tenants.run("a", () -> shared.complete(""));
    assertThat(ofB).succeedsWithin(PATIENCE).isEqualTo(b.user());
  }

  @Test
  void subscriberOfASharedSourceHasItsOwnTenantOrNone() {
    List<UnaryOperator<Mono<String>>> ways =
        List.of(
            Mono::cache,
            Mono::share,
            mono -> mono.cacheInvalidateIf(x -> false),
            mono -> mono.flux().share().next(),
            mono -> mono.flux().cache().next(),
            mono -> mono.flux().publish().autoConnect().next());
    for (UnaryOperator<Mono<String>> share : ways) {
      CompletableFuture<String> source = new CompletableFuture<>();
      Mono<String> shared = share.apply(Mono.fromFuture(source));
      var first = as("a", shared).toFuture();
      var inline = as("b", shared.map(x -> user())).toFuture();
      var moved =
          as("b", shared.publishOn(Schedulers.boundedElastic()).map(x -> user())).toFuture();
      var restored = as("b", shared.contextWrite(context -> context).map(x -> user())).toFuture();
      source.complete("");
      assertThat(first).succeedsWithin(PATIENCE);
      assertThat(inline).succeedsWithin(PATIENCE).isIn(b.user(), NO_TENANT);
      assertThat(moved).succeedsWithin(PATIENCE).isIn(b.user(), NO_TENANT);
      assertThat(restored).succeedsWithin(PATIENCE).isEqualTo(b.user());
    }
  }

  @Test
  void subscriberOfASinkNeverGetsTheEmittersTenant() {
    Sinks.Many<String> sink = Sinks.many().multicast().directBestEffort();
    var ofB = as("b", sink.asFlux().next().map(x -> user())).toFuture();
    as("a", Mono.fromCallable(() -> sink.tryEmitNext("").name())).block(PATIENCE);
    assertThat(ofB).succeedsWithin(PATIENCE).isIn(b.user(), NO_TENANT);
  }

  @Test
  void handleGetsTheTenantWithoutAutomaticPropagation() {
    Hooks.disableAutomaticContextPropagation();
    Mono<String> query = Mono.just("").cache().handle((x, sink) -> sink.next(user()));
    assertThat(as("b", query).block(PATIENCE)).isEqualTo(b.user());
  }

  static <T> Mono<T> as(String tenant, Mono<T> pipeline) {
    return pipeline.contextWrite(Context.of(TenantAccessor.KEY, tenant));
  }

  private String user() {
    try {
      return TenantsTest.userOf(tenants);
    } catch (SQLException e) {
      return e.getSQLState();
    }
  }
}
