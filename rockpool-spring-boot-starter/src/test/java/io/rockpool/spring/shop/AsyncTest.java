package io.rockpool.spring.shop;

import static io.rockpool.spring.shop.ShopFixture.A;
import static io.rockpool.spring.shop.ShopFixture.B;
import static io.rockpool.spring.shop.ShopFixture.PATIENCE;
import static io.rockpool.spring.shop.ShopFixture.context;
import static io.rockpool.spring.shop.ShopFixture.desk;
import static io.rockpool.spring.shop.ShopFixture.tenants;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.core.task.TaskDecorator;

class AsyncTest {
  @Test
  void tenantFollowsAsyncBesideTheApplicationsOwnDecorator() {
    int before = Shop.decorated.get();
    assertThat(tenants.call(A, desk::userLater)).succeedsWithin(PATIENCE).isEqualTo(A);
    assertThat(tenants.call(B, desk::userLater)).succeedsWithin(PATIENCE).isEqualTo(B);
    assertThat(Shop.decorated).hasValue(before + 2);
    assertThat(context.getBean(TaskDecorator.class)).isSameAs(context.getBean("ownDecorator"));
  }

  @Test
  void tenantFollowsAsyncOnAnyExecutorAndDoesNotStickThere() throws Exception {
    assertThat(tenants.call(A, desk::userOnOwnExecutor)).succeedsWithin(PATIENCE).isEqualTo(A);
    ExecutorService executor = context.getBean("ownExecutor", ExecutorService.class);
    assertThat(executor.submit(tenants::current).get()).isEmpty();
    assertThatThrownBy(desk.userOnOwnExecutor()::join).hasStackTraceContaining("No tenant is set");
  }

  @ParameterizedTest
  @ValueSource(strings = {"applicationTaskExecutor", "scheduler"})
  void stageNeverRunsAsTheTenantThatCompletesItsFuture(String name) {
    Executor executor = context.getBean(name, Executor.class);
    CompletableFuture<String> shared = new CompletableFuture<>();
    List<CompletableFuture<String>> ofA =
        tenants.call(
            A,
            () ->
                List.of(
                    shared.thenApplyAsync(done -> desk.user(), tenants.bind(executor)),
                    shared.thenApplyAsync(done -> desk.user(), executor),
                    shared.thenCompose(done -> desk.userLater())));
    tenants.run(B, () -> shared.complete("done"));

    assertThat(ofA.get(0)).succeedsWithin(PATIENCE).isEqualTo(A);
    assertThatThrownBy(ofA.get(1)::join).hasStackTraceContaining("No tenant is set");
    assertThatThrownBy(ofA.get(2)::join).hasStackTraceContaining("No tenant is set");
    assertThat(tenants.call(A, () -> CompletableFuture.supplyAsync(desk::user, executor)))
        .succeedsWithin(PATIENCE)
        .isEqualTo(A);
  }

  @Test
  void stageOnAnAsyncResultNeverRunsAsTheTenantOfThatCall() throws Exception {
    CountDownLatch chained = new CountDownLatch(1);
    CompletableFuture<String> ofB = tenants.call(B, () -> desk.userAfter(chained));
    CompletableFuture<Optional<String>> ofA =
        tenants.call(A, () -> ofB.thenApply(user -> tenants.current()));
    chained.countDown();
    assertThat(ofA).succeedsWithin(PATIENCE).isEqualTo(Optional.empty());
  }

  @Test
  void tenantFollowsTasksGivenToBootsExecutor() throws Exception {
    AsyncTaskExecutor executor =
        context.getBean("applicationTaskExecutor", AsyncTaskExecutor.class);
    assertThat(tenants.call(B, () -> executor.submit(desk::user)).get()).isEqualTo(B);
  }
}
