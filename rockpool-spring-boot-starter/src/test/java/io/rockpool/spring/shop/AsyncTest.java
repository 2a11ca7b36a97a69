package io.rockpool.spring.shop;

import static io.rockpool.spring.shop.ShopFixture.A;
import static io.rockpool.spring.shop.ShopFixture.B;
import static io.rockpool.spring.shop.ShopFixture.PATIENCE;
import static io.rockpool.spring.shop.ShopFixture.context;
import static io.rockpool.spring.shop.ShopFixture.desk;
import static io.rockpool.spring.shop.ShopFixture.tenants;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.ExecutorService;
import org.junit.jupiter.api.Test;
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

  @Test
  void tenantFollowsTasksGivenToBootsExecutor() throws Exception {
    AsyncTaskExecutor executor =
        context.getBean("applicationTaskExecutor", AsyncTaskExecutor.class);
    assertThat(tenants.call(B, () -> executor.submit(desk::user)).get()).isEqualTo(B);
  }
}
