package io.rockpool.spring.shop;

import static io.rockpool.spring.shop.ShopFixture.A;
import static io.rockpool.spring.shop.ShopFixture.B;
import static io.rockpool.spring.shop.ShopFixture.catalogSource;
import static io.rockpool.spring.shop.ShopFixture.context;
import static io.rockpool.spring.shop.ShopFixture.desk;
import static io.rockpool.spring.shop.ShopFixture.items;
import static io.rockpool.spring.shop.ShopFixture.register;
import static io.rockpool.spring.shop.ShopFixture.server;
import static io.rockpool.spring.shop.ShopFixture.tenants;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.IllegalTransactionStateException;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

class TransactionsTest {
  static final PlatformTransactionManager jpa = context.getBean(PlatformTransactionManager.class);
  static final PlatformTransactionManager plain =
      new JdbcTransactionManager(context.getBean(DataSource.class));
  static final JdbcClient jdbc = context.getBean(JdbcClient.class);

  @Test
  void unsetTenantIsAClearError() {
    assertThatThrownBy(desk::user).rootCause().hasMessageContaining("No tenant is set");
    assertThatThrownBy(items::count).rootCause().hasMessageContaining("No tenant is set");
  }

  static Stream<Arguments> switches() {
    List<Arguments> cases = new ArrayList<>();
    for (String manager : List.of("jpa", "jdbc")) {
      for (String outer : List.of("REQUIRED", "SUPPORTS", "NOT_SUPPORTED")) {
        for (String inner : List.of("REQUIRED", "REQUIRES_NEW", "SUPPORTS", "NOT_SUPPORTED")) {
          cases.add(Arguments.of(manager, outer, inner));
        }
      }
    }
    return cases.stream();
  }

  @ParameterizedTest
  @MethodSource("switches")
  void switchInsideATransactionReachesTheNewTenantAndComesBack(
      String name, Propagation outer, Propagation inner) {
    PlatformTransactionManager manager = name.equals("jpa") ? jpa : plain;
    // Spring cannot start a JPA transaction inside a JDBC one.
    Consumer<String> assertOn =
        name.equals("jpa")
            ? TransactionsTest::assertOn
            : id -> assertThat(desk.user()).isEqualTo(id);
    Runnable switching =
        () -> {
          assertOn.accept(A);
          tenants.run(B, () -> assertOn.accept(B));
          tenants.run(B, () -> in(manager, inner, () -> assertOn.accept(B)));
          assertOn.accept(A);
        };
    tenants.run(A, () -> in(manager, outer, switching));
  }

  @Test
  void outerTransactionSurvivesASwitchWithItsWorkAndCallbacks() {
    List<String> events = new ArrayList<>();
    TransactionSynchronization callback =
        new TransactionSynchronization() {
          @Override
          public void afterCompletion(int status) {
            events.add(tenants.current().orElseThrow() + " " + (status == STATUS_ROLLED_BACK));
          }
        };
    Runnable failing =
        () -> {
          TransactionSynchronizationManager.registerSynchronization(callback);
          items.saveAndFlush(new Item("outer", null));
          tenants.run(B, () -> items.save(new Item("inner", null)));
          assertThat(count("outer")).isOne();
          throw new IllegalStateException("roll back");
        };
    assertThatThrownBy(() -> tenants.run(A, () -> in(jpa, Propagation.REQUIRED, failing)))
        .hasMessage("roll back");
    assertThat(tenants.call(A, () -> count("outer") + count("inner"))).isZero();
    assertThat(tenants.call(B, () -> count("inner"))).isOne();
    assertThat(events).containsExactly(A + " true");
  }

  @Test
  void sameTenantJoinsTheTransactionAndAnotherCannot() {
    Runnable mandatory = () -> in(jpa, Propagation.MANDATORY, () -> {});
    Runnable work =
        () -> {
          tenants.run(A, mandatory::run);
          assertThatThrownBy(() -> tenants.run(B, mandatory::run))
              .isInstanceOf(IllegalTransactionStateException.class);
        };
    tenants.run(A, () -> in(jpa, Propagation.REQUIRED, work));
  }

  @Test
  void requiresNewGetsASecondConnectionToTheSameTenant() {
    Runnable work =
        () -> {
          String outer = value("select pg_backend_pid()");
          in(
              jpa,
              Propagation.REQUIRES_NEW,
              () -> {
                assertOn(A);
                assertThat(value("select pg_backend_pid()")).isNotEqualTo(outer);
              });
        };
    tenants.run(A, () -> in(jpa, Propagation.REQUIRED, work));
  }

  @Test
  void readOnlyIsEnforcedAndDoesNotOutliveItsTransaction() {
    TransactionTemplate readOnly = new TransactionTemplate(jpa);
    readOnly.setReadOnly(true);
    tenants.run(
        B,
        () -> {
          readOnly.executeWithoutResult(
              tx -> {
                assertOn(B);
                assertThat(value("show transaction_read_only")).isEqualTo("on");
              });
          assertThat(value("show transaction_read_only")).isEqualTo("off");
        });
  }

  @Test
  void catalogTransactionStaysOpenAroundTenantsAndAdoptsNoneOfTheirConnections() {
    Runnable work =
        () -> {
          String uncommitted = register(server.newTenant());
          assertThat(tenants.call(uncommitted, desk::user)).isEqualTo(uncommitted);
          tenants.run(A, () -> assertOn(A));
          assertThatThrownBy(desk::user).rootCause().hasMessageContaining("No tenant is set");
        };
    in(new JdbcTransactionManager(catalogSource), Propagation.REQUIRED, work);
  }

  static void assertOn(String tenant) {
    assertThat(desk.user()).isEqualTo(tenant);
    assertThat(items.findById(1L).orElseThrow().getName()).isEqualTo(tenant);
  }

  static int count(String name) {
    return jdbc.sql("select count(*) from item where name = ?")
        .param(name)
        .query(int.class)
        .single();
  }

  static String value(String sql) {
    return jdbc.sql(sql).query(String.class).single();
  }

  static void in(PlatformTransactionManager manager, Propagation propagation, Runnable work) {
    TransactionTemplate template = new TransactionTemplate(manager);
    template.setPropagationBehavior(propagation.value());
    template.executeWithoutResult(status -> work.run());
  }
}
