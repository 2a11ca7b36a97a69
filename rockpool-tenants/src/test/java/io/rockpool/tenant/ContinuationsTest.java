package io.rockpool.tenant;

import static io.rockpool.tenant.StagesTest.NO_TENANT;
import static io.rockpool.tenant.TenantsTest.PATIENCE;
import static io.rockpool.tenant.TenantsTest.a;
import static io.rockpool.tenant.TenantsTest.b;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.MoreExecutors;
import com.google.common.util.concurrent.SettableFuture;
import io.netty.util.concurrent.ImmediateEventExecutor;
import io.reactivex.rxjava3.subjects.PublishSubject;
import io.smallrye.mutiny.operators.multi.processors.BroadcastProcessor;
import io.vertx.core.Promise;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.SubmissionPublisher;
import java.util.function.BiFunction;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.reactivestreams.Subscriber;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/** Tenant a sets off a continuation that tenant b has registered, in each common library. */
@SuppressWarnings({"FutureReturnValueIgnored", "CheckReturnValue", "ImmutableEnumChecker"})
class ContinuationsTest extends Fixture {
  enum Library {
    GUAVA(
        (executor, next) -> {
          SettableFuture<String> future = SettableFuture.create();
          future.addListener(next, executor);
          return () -> future.set("");
        }),
    REACTOR_SINK(
        (executor, next) -> {
          Sinks.One<String> sink = Sinks.one();
          sink.asMono().publishOn(Schedulers.fromExecutor(executor)).subscribe(x -> next.run());
          return () -> sink.tryEmitValue("");
        }),
    REACTOR_CACHE(
        (executor, next) -> {
          var source = new ArrayList<Subscriber<? super String>>();
          Mono.<String>fromDirect(source::add)
              .cache()
              .publishOn(Schedulers.fromExecutor(executor))
              .subscribe(x -> next.run());
          return () -> Mono.just("").subscribe(source.get(0));
        }),
    RXJAVA(
        (executor, next) -> {
          PublishSubject<String> subject = PublishSubject.create();
          subject
              .observeOn(io.reactivex.rxjava3.schedulers.Schedulers.from(executor))
              .subscribe(x -> next.run());
          return () -> subject.onNext("");
        }),
    MUTINY(
        (executor, next) -> {
          BroadcastProcessor<String> processor = BroadcastProcessor.create();
          processor.toUni().emitOn(executor).subscribe().with(x -> next.run());
          return () -> processor.onNext("");
        }),
    VERTX(
        (executor, next) -> {
          Promise<String> promise = Promise.promise();
          promise.future().onSuccess(x -> executor.execute(next));
          return () -> promise.complete("");
        }),
    NETTY(
        (executor, next) -> {
          var promise = ImmediateEventExecutor.INSTANCE.<String>newPromise();
          promise.addListener(x -> executor.execute(next));
          return () -> promise.setSuccess("");
        }),
    FLOW(
        (executor, next) -> {
          SubmissionPublisher<String> publisher = new SubmissionPublisher<>(executor, 1);
          publisher.consume(x -> next.run());
          return () -> publisher.submit("");
        });

    /** Registers a continuation to run on an executor, and returns what sets it off. */
    final BiFunction<Executor, Runnable, Runnable> register;

    Library(BiFunction<Executor, Runnable, Runnable> register) {
      this.register = register;
    }
  }

  final Tenants tenants = tenants(Map.of("a", a.url(), "b", b.url())::get);
  final ExecutorService thread = Executors.newSingleThreadExecutor();
  final ExecutorService wrapped = tenants.wrap(thread);
  final CompletableFuture<String> seen = new CompletableFuture<>();

  @AfterEach
  void stop() {
    thread.shutdown();
  }

  @ParameterizedTest
  @EnumSource
  void continuationOnAWrappedExecutorHasNoTenant(Library library) throws Exception {
    Executor decorated = task -> wrapped.submit(() -> task.run());
    Runnable setOff = registered(library, () -> decorated);
    tenants.run("a", setOff::run);
    assertThat(seen).succeedsWithin(PATIENCE).isEqualTo(NO_TENANT);
  }

  @ParameterizedTest
  @EnumSource
  void continuationInsideAWrappedTaskHasNoTenant(Library library) throws Exception {
    Runnable setOff = registered(library, () -> Runnable::run);
    tenants.run("a", () -> wrapped.execute(setOff));
    assertThat(seen).succeedsWithin(PATIENCE).isEqualTo(NO_TENANT);
  }

  @ParameterizedTest
  @EnumSource
  void continuationOnABoundExecutorHasItsOwnTenant(Library library) throws Exception {
    Runnable setOff = registered(library, () -> tenants.bind(thread));
    try (TenantScope scope = tenants.open("a")) {
      setOff.run();
    }
    assertThat(seen).succeedsWithin(PATIENCE).isEqualTo(b.user());
  }

  @Test
  void queueThatOneTenantsTaskDrainsGivesNobodyThatTenant() {
    CompletableFuture<Void> queued = new CompletableFuture<>();
    thread.execute(queued::join);
    Executor sequential = MoreExecutors.newSequentialExecutor(wrapped);
    tenants.run("a", () -> sequential.execute(() -> {}));
    tenants.run("b", () -> sequential.execute(() -> seen.complete(user())));
    queued.complete(null);
    assertThat(seen).succeedsWithin(PATIENCE).isEqualTo(NO_TENANT);
  }

  @Test
  void workThatIsPlainlyTheCallersKeepsItsTenant() {
    var guava = MoreExecutors.listeningDecorator(wrapped);
    assertThat(tenants.call("a", () -> guava.submit(this::user)))
        .succeedsWithin(PATIENCE)
        .isEqualTo(a.user());
    Mono<String> own = Mono.just("").map(x -> user());
    assertThat(tenants.call("a", () -> wrapped.submit(() -> own.block())))
        .succeedsWithin(PATIENCE)
        .isEqualTo(a.user());
  }

  private Runnable registered(Library library, Tenants.Call<Executor, RuntimeException> executor)
      throws Exception {
    Runnable setOff =
        tenants.call(
            "b", () -> library.register.apply(executor.call(), () -> seen.complete(user())));
    thread.submit(() -> {}).get(); // Subscribing may itself take a task.
    return setOff;
  }

  private String user() {
    try {
      return TenantsTest.userOf(tenants);
    } catch (SQLException e) {
      return e.getSQLState();
    }
  }
}
