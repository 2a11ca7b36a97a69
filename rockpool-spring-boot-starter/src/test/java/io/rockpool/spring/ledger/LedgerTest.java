package io.rockpool.spring.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.PoolRegistry;
import io.rockpool.spring.Catalog;
import io.rockpool.spring.RockpoolAutoConfiguration;
import io.rockpool.spring.TenantAutoConfiguration;
import io.rockpool.tenant.TenantDirectory;
import io.rockpool.tenant.Tenants;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import javax.sql.DataSource;
import net.ttddyy.dsproxy.support.ProxyDataSourceBuilder;
import org.hibernate.SessionFactory;
import org.hibernate.stat.Statistics;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.data.jpa.autoconfigure.DataJpaRepositoriesAutoConfiguration;
import org.springframework.boot.hibernate.autoconfigure.HibernateJpaAutoConfiguration;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * A service with row tenants and replicas, whose {@code DataSource} bean is wrapped by
 * datasource-proxy. A "replica" is the same database under another application name.
 */
@ParameterizedClass
@ValueSource(strings = {"eager", "lazy"})
class LedgerTest {
  static final PostgresServer server = PostgresServer.shared();
  static final Tenant login = server.newTenant();
  static final List<String> traced = new CopyOnWriteArrayList<>();
  static final AtomicLong ids = new AtomicLong();
  static final Map<String, ConfigurableApplicationContext> contexts = new HashMap<>();

  static {
    server.execute(
        "create table %s.entry (id bigint primary key, tenant text); alter table %<s.entry owner to %<s"
            .formatted(login.user()));
  }

  final boolean lazy;
  final ConfigurableApplicationContext context;
  final Tenants tenants;
  final Entries entries;
  final EntityManagerFactory factory;

  LedgerTest(String fetch) {
    lazy = fetch.equals("lazy");
    context = contexts.computeIfAbsent(fetch, LedgerTest::start);
    tenants = context.getBean(Tenants.class);
    entries = context.getBean(Entries.class);
    factory = context.getBean(EntityManagerFactory.class);
  }

  @AfterAll
  static void stop() {
    contexts.values().forEach(ConfigurableApplicationContext::close);
  }

  @Test
  void tenantIdColumnKeepsRowTenantsApart() {
    Entry saved = tenants.call("a", () -> entries.save(new Entry(ids.incrementAndGet())));
    String owner = "select tenant from %s.entry where id = %d".formatted(login.user(), saved.id);
    assertThat(server.value(String.class, owner)).isEqualTo("a");
    assertThat(tenants.call("a", () -> entries.findById(saved.id))).isPresent();
    assertThat(tenants.call("b", () -> entries.findById(saved.id))).isEmpty();
    assertThat(tenants.call("b", () -> entries.findAll())).isEmpty();
  }

  @Test
  void wrapperOfTheDataSourceBeanSeesHibernatesSql() {
    traced.clear();
    tenants.call("a", () -> entries.count());
    assertThat(traced).singleElement().asString().contains("count(*) from entry");
  }

  @Test
  void lazyWrapperDelaysHibernatesBorrow() {
    tenants.call("a", () -> entries.count());
    PoolRegistry pools = context.getBean(PoolRegistry.class);
    assertThat(tenants.call("a", () -> in("jpa", false, () -> pools.stats().usage().borrowed())))
        .isEqualTo(lazy ? 0 : 1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"jpa", "jdbc"})
  void onlyReadOnlyTransactionsGoToTheReplica(String manager) {
    tenants.run(
        "replicated",
        () -> {
          assertThat(in(manager, true, this::where)).isEqualTo("replica on");
          assertThat(in(manager, false, this::where)).isEqualTo("primary off");
          assertThat(where()).isEqualTo("primary off");
          // The inner transaction joins the outer one.
          assertThat(in(manager, false, () -> in(manager, true, this::where)))
              .isEqualTo("primary off");
          for (Propagation inner : List.of(Propagation.REQUIRES_NEW, Propagation.NOT_SUPPORTED)) {
            assertThat(
                    in(
                        manager,
                        true,
                        () -> in(manager, false, inner, this::where) + ", " + where()))
                .isEqualTo("primary off, replica on");
          }
        });
    assertThat(
            tenants.call(
                "a", () -> in(manager, true, () -> tenants.call("replicated", this::where))))
        .isEqualTo("primary off");
    assertThat(
            tenants.call(
                "replicated",
                () -> in(manager, true, () -> tenants.call("down", this::where) + ", " + where())))
        .isEqualTo("primary off, replica on");
  }

  @Test
  void readOnlyTransactionFallsBackToThePrimary() {
    assertThat(tenants.call("down", () -> in("jpa", true, this::where))).isEqualTo("primary on");
    assertThat(tenants.call("a", () -> in("jpa", true, this::where))).isEqualTo("primary on");
  }

  @Test
  void readOnlyTransactionOnTheCatalogSendsNoTenantToAReplica() {
    assertThat(tenants.call("replicated", () -> in("catalog", true, this::where)))
        .isEqualTo("primary off");
  }

  @Test
  void openInViewMovesBetweenReplicaAndPrimary() {
    tenants.run(
        "replicated",
        () -> {
          try (EntityManager view = factory.createEntityManager()) {
            TransactionSynchronizationManager.bindResource(factory, new EntityManagerHolder(view));
            for (int round = 0; round < 2; round++) {
              assertThat(in("jpa", true, this::where)).isEqualTo("replica on");
              assertThatThrownBy(() -> in("jpa", true, () -> entries.saveAndFlush(new Entry(0))))
                  .hasStackTraceContaining("read-only transaction");
              entries.save(new Entry(ids.incrementAndGet()));
              assertThat(in("jpa", false, this::where)).isEqualTo("primary off");
            }
          } finally {
            TransactionSynchronizationManager.unbindResource(factory);
          }
        });
  }

  @Test
  void rowsFromAReplicaStayOutOfTheSecondLevelCache() {
    long id = ids.incrementAndGet();
    server.execute("insert into %s.entry values (%d, 'replicated')".formatted(login.user(), id));
    Statistics statistics = factory.unwrap(SessionFactory.class).getStatistics();
    statistics.clear();
    tenants.run(
        "replicated",
        () -> {
          assertThat(entries.findById(id)).isPresent();
          assertThat(entries.findAll()).isNotEmpty();
          assertThat(statistics.getSecondLevelCachePutCount()).isZero();
          in("jpa", false, () -> entries.findById(id));
          assertThat(statistics.getSecondLevelCachePutCount()).isOne();
        });
  }

  /** The application name of the connection in use, and whether its transaction is read-only. */
  private String where() {
    return JdbcClient.create(context.getBean(DataSource.class))
        .sql(
            "select current_setting('application_name') || ' ' || current_setting('transaction_read_only')")
        .query(String.class)
        .single();
  }

  private <T> T in(String manager, boolean readOnly, Supplier<T> work) {
    return in(manager, readOnly, Propagation.REQUIRED, work);
  }

  private <T> T in(String manager, boolean readOnly, Propagation propagation, Supplier<T> work) {
    TransactionTemplate template =
        new TransactionTemplate(context.getBean(manager, PlatformTransactionManager.class));
    template.setReadOnly(readOnly);
    template.setPropagationBehavior(propagation.value());
    return template.execute(status -> work.get());
  }

  private static ConfigurableApplicationContext start(String fetch) {
    AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
    TestPropertyValues.of(
            "spring.datasource.url=" + login.url(),
            "spring.datasource.connection-fetch=" + fetch,
            "spring.jpa.properties.hibernate.generate_statistics=true",
            "spring.jpa.properties.hibernate.javax.cache.missing_cache_strategy=create",
            "spring.jpa.properties.hibernate.cache.region.factory_class=jcache")
        .applyTo(context);
    context.register(Ledger.class);
    context.refresh();
    return context;
  }

  @AutoConfigurationPackage
  @ImportAutoConfiguration({
    RockpoolAutoConfiguration.class,
    TenantAutoConfiguration.class,
    HibernateJpaAutoConfiguration.class,
    DataJpaRepositoriesAutoConfiguration.class
  })
  static class Ledger {
    @Bean
    TenantDirectory directory() {
      Tenant down = login.withPort(PostgresServer.freePort());
      return new TenantDirectory() {
        @Override
        public String url(String id) {
          return login.url() + "?application_name=primary&options=-c%20app.tenant%3D" + id;
        }

        @Override
        public String replicaUrl(String id) {
          return switch (id) {
            case "replicated" -> url(id).replace("=primary", "=replica");
            case "down" -> down.url();
            default -> null;
          };
        }
      };
    }

    @Bean
    static BeanPostProcessor tracing() {
      return new BeanPostProcessor() {
        @Override
        public Object postProcessAfterInitialization(Object bean, String name) {
          return bean instanceof DataSource source
              ? ProxyDataSourceBuilder.create(source)
                  .afterQuery((run, queries) -> traced.add(queries.get(0).getQuery()))
                  .build()
              : bean;
        }
      };
    }

    @Bean({"transactionManager", "jpa"})
    JpaTransactionManager jpa(EntityManagerFactory factory) {
      return new JpaTransactionManager(factory);
    }

    @Bean
    JdbcTransactionManager jdbc(DataSource source) {
      return new JdbcTransactionManager(source);
    }

    @Bean
    JdbcTransactionManager catalog(@Catalog DataSource source) {
      return new JdbcTransactionManager(source);
    }
  }
}
