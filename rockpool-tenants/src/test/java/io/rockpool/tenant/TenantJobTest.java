package io.rockpool.tenant;

import static io.rockpool.tenant.TenantsTest.a;
import static io.rockpool.tenant.TenantsTest.b;
import static io.rockpool.tenant.TenantsTest.userOf;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TenantJobTest extends Fixture {
  static final List<String> MANY = IntStream.range(0, 30).mapToObj(i -> "t" + i).toList();

  final Tenants tenants =
      tenants(
          new TenantDirectory() {
            @Override
            public String url(String id) {
              return switch (id) {
                case "gone" -> null;
                case "paused" -> throw new TenantPausedException(id);
                default -> (id.equals("b") ? b : a).url();
              };
            }

            @Override
            public Collection<String> ids() {
              return List.of("gone", "a", "paused", "broken", "b", "a");
            }
          });

  @ParameterizedTest
  @ValueSource(ints = {1, 3})
  void everyListedTenantIsTriedOnceAndReported(int parallelism) {
    Map<String, String> users = new ConcurrentHashMap<>();
    List<String> progress = new ArrayList<>();
    TenantJob.Report report =
        tenants
            .job()
            .parallelism(parallelism)
            .onProgress(step -> progress.add(step.done() + "/" + step.total()))
            .run(
                id ->
                    users.put(id, id.equals("broken") ? value(tenants, "oops") : userOf(tenants)));
    assertThat(users).isEqualTo(Map.of("a", a.user(), "b", b.user()));
    assertThat(report.succeeded()).containsExactly("a", "b");
    assertThat(report.failures().keySet()).containsExactly("gone", "paused", "broken");
    assertThat(report.failures().get("paused")).isInstanceOf(TenantPausedException.class);
    assertThat(progress).containsExactly("1/5", "2/5", "3/5", "4/5", "5/5");
    assertThat(logged).hasSize(3);
  }

  @Test
  void parallelismIsReachedAndNeverPassed() {
    CyclicBarrier three = new CyclicBarrier(3);
    Map<Thread, String> threads = new ConcurrentHashMap<>();
    TenantJob.Report report =
        tenants
            .job(MANY)
            .parallelism(3)
            .run(
                id -> {
                  threads.put(Thread.currentThread(), id);
                  three.await(10, SECONDS);
                });
    assertThat(report.succeeded()).isEqualTo(MANY);
    assertThat(threads.keySet()).hasSize(3).noneMatch(Thread::isAlive);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 3})
  void interruptStopsTheRunAndReportsTheRest(int parallelism) {
    Thread caller = Thread.currentThread();
    AtomicInteger begun = new AtomicInteger();
    TenantJob.Report report =
        tenants
            .job(MANY)
            .parallelism(parallelism)
            .run(
                id -> {
                  if (begun.incrementAndGet() == parallelism) {
                    caller.interrupt();
                  }
                  new CountDownLatch(1).await();
                });
    assertThat(Thread.interrupted()).isTrue();
    assertThat(begun).hasValue(parallelism);
    assertThat(report.failures().values())
        .hasSameSizeAs(MANY)
        .hasOnlyElementsOfType(InterruptedException.class);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 3})
  void errorIsThrownToTheCaller(int parallelism) {
    TenantJob.Work failing =
        id -> {
          throw new StackOverflowError("injected");
        };
    assertThatThrownBy(() -> tenants.job(MANY).parallelism(parallelism).run(failing))
        .hasMessage("injected");
  }

  @Test
  void misuseNamesItsCause() {
    assertThatThrownBy(() -> tenants(id -> null).job().run(id -> {}))
        .hasMessageContaining("override ids()");
    assertThatThrownBy(() -> tenants.job().parallelism(0)).hasMessageContaining("at least 1");
  }
}
