package io.rockpool.spring.shop;

import io.rockpool.spring.Catalog;
import io.rockpool.spring.TenantFilter;
import io.rockpool.tenant.TenantDirectory;
import io.rockpool.tenant.Tenants;
import jakarta.servlet.http.HttpSession;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.slf4j.MDC;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.task.ThreadPoolTaskSchedulerBuilder;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.Bean;
import org.springframework.core.task.TaskDecorator;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** A service as users write it, with everything that is known to trip over tenants. */
@SpringBootApplication(proxyBeanMethods = false)
@EnableCaching
@EnableAsync
class Shop {
  static final AtomicInteger decorated = new AtomicInteger();

  @Bean
  TenantDirectory directory(@Catalog DataSource catalog) {
    JdbcClient jdbc = JdbcClient.create(catalog);
    return id ->
        jdbc.sql("select url from tenant where id = ?")
            .param(id)
            .query(String.class)
            .optional()
            .orElse(null);
  }

  @Bean
  TenantFilter tenantFilter(Tenants tenants) {
    return new TenantFilter(tenants, request -> request.getParameter("tenant"));
  }

  @Bean
  TaskDecorator ownDecorator() {
    return task -> {
      decorated.incrementAndGet();
      return task;
    };
  }

  @Bean(defaultCandidate = false, destroyMethod = "shutdown")
  ExecutorService ownExecutor() {
    return Executors.newSingleThreadExecutor();
  }

  @Bean(defaultCandidate = false)
  ThreadPoolTaskScheduler scheduler(ThreadPoolTaskSchedulerBuilder builder) {
    return builder.build();
  }

  @Service
  static class Desk {
    private final JdbcClient jdbc;
    private final AtomicInteger serial = new AtomicInteger();

    Desk(JdbcClient jdbc) {
      this.jdbc = jdbc;
    }

    public String user() {
      return jdbc.sql("select current_user").query(String.class).single();
    }

    @Async
    @Transactional(readOnly = true)
    public CompletableFuture<String> userLater() {
      return CompletableFuture.completedFuture(user());
    }

    @Async
    public CompletableFuture<String> userAfter(CountDownLatch latch) throws InterruptedException {
      latch.await();
      return CompletableFuture.completedFuture(user());
    }

    @Async("ownExecutor")
    public CompletableFuture<String> userOnOwnExecutor() {
      return CompletableFuture.completedFuture(user());
    }

    @Cacheable("notes")
    public String byDefaultKey() {
      return stamp();
    }

    @Cacheable(cacheNames = "notes", key = "'fixed'")
    public String byExplicitKey() {
      return stamp();
    }

    @Cacheable(cacheNames = "notes", key = "'sync'", sync = true)
    public String bySync() {
      return stamp();
    }

    @Cacheable(cacheNames = "futures", key = "'future'")
    public CompletableFuture<String> byFuture(CompletableFuture<String> result) {
      return result;
    }

    @Cacheable("rates")
    public String shared() {
      return stamp();
    }

    @CacheEvict(cacheNames = "notes", allEntries = true)
    public void evictAll() {}

    private String stamp() {
      return user() + "#" + serial.incrementAndGet();
    }
  }

  @RestController
  static class Web {
    private final Tenants tenants;
    private final Items items;

    Web(Tenants tenants, Items items) {
      this.tenants = tenants;
      this.items = items;
    }

    /** Loads lazily, outside any transaction, which only open-in-view allows. */
    @GetMapping("/parent")
    String parent() {
      return items.findByParentNotNull().parent.getName();
    }

    @GetMapping("/visits")
    String visits(HttpSession session) {
      int visits = session.getAttribute("visits") instanceof Integer before ? before + 1 : 1;
      session.setAttribute("visits", visits);
      return visits + " " + MDC.get("tenant");
    }

    @GetMapping("/broken")
    String broken() {
      throw new IllegalStateException("a fault of the application's own");
    }

    @GetMapping("/later")
    Callable<String> later() {
      return () -> parent() + "," + tenants.current().orElseThrow();
    }

    @GetMapping("/inside")
    String inside(@RequestParam String first, @RequestParam String second) {
      return tenants.call(first, this::parent) + "," + tenants.call(second, this::parent);
    }

    @GetMapping("/around")
    String around(@RequestParam String other) {
      return parent() + "," + tenants.call(other, this::parent) + "," + parent();
    }
  }
}
