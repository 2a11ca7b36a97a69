package io.rockpool.hibernate;

import static io.rockpool.hibernate.RockpoolHibernateTest.NO_CACHE;
import static io.rockpool.hibernate.RockpoolHibernateTest.SCHEMA;
import static io.rockpool.hibernate.RockpoolHibernateTest.server;
import static io.rockpool.hibernate.RockpoolHibernateTest.sql;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.PoolRegistry;
import io.rockpool.hibernate.RockpoolHibernateTest.Item;
import io.rockpool.tenant.TenantDirectory;
import io.rockpool.tenant.Tenants;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.Callable;
import javax.sql.DataSource;
import org.hibernate.Session;
import org.hibernate.SessionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** How a session comes by its connection. */
class ConnectionsTest {
  final PoolRegistry pools = PoolRegistry.builder().build();

  @AfterEach
  void closePools() {
    pools.close();
  }

  @Test
  void restartFailsOnlyASessionThatHasUsedTheOldKey() throws SQLException {
    try (PostgresServer own = PostgresServer.builder().start()) {
      Tenant login = own.newTenant();
      sql(login, SCHEMA);
      Tenants tenants = new Tenants(pools, id -> login.url());
      try (SessionFactory factory = factory(tenants, tenants.dataSource())) {
        assertThat(insert(tenants, factory)).isOne();
        assertThat(insert(tenants, factory)).isEqualTo(2);
        try (Session early = tenants.call("t", factory::openSession)) {
          early.persist(new Item()); // takes id 3 from the block, without a connection
          own.restart();

          assertThat(insert(tenants, factory)).as("from a new block").isGreaterThan(51);
          assertThatThrownBy(early::beginTransaction).hasStackTraceContaining("restarted");
        }
      }
    }
  }

  @Test
  void readOnlySessionsGoToTheReplica() {
    Tenant primary = server.newTenant();
    Tenant replica = server.newTenant();
    Tenants tenants =
        new Tenants(
            pools,
            new TenantDirectory() {
              @Override
              public String url(String tenant) {
                return primary.url();
              }

              @Override
              public String replicaUrl(String tenant) {
                return replica.url();
              }
            });
    try (SessionFactory factory = factory(tenants, tenants.dataSource())) {
      tenants.run(
          "t",
          () -> {
            assertThat(tenants.readOnly(() -> factory.fromTransaction(ConnectionsTest::user)))
                .isEqualTo(replica.user());
            assertThat(factory.fromTransaction(ConnectionsTest::user)).isEqualTo(primary.user());
          });
    }
  }

  @Test
  void lazyWrapperBorrowsForTheSessionsTenantWhicheverIsCurrent() {
    Tenant a = server.newTenant();
    Tenant b = server.newTenant();
    Tenants tenants = new Tenants(pools, Map.of("a", a.url(), "b", b.url())::get);
    try (SessionFactory factory = factory(tenants, source(() -> lazy(tenants.dataSource())));
        Session ofA = tenants.call("a", factory::openSession)) {
      ofA.beginTransaction();
      assertThat(pools.stats().usage().borrowed()).isZero();
      assertThat(tenants.call("b", () -> user(ofA))).isEqualTo(a.user());
      ofA.getTransaction().rollback();
    }
    assertThat(pools.stats().usage().borrowed()).isZero();
  }

  @Test
  void errorInAWrapperLosesNoConnection() {
    Tenant login = server.newTenant();
    Tenants tenants = new Tenants(pools, id -> login.url());
    DataSource broken =
        source(
            () -> {
              tenants.dataSource().getConnection();
              throw new StackOverflowError("injected");
            });
    try (SessionFactory factory = factory(tenants, broken)) {
      assertThatThrownBy(() -> insert(tenants, factory)).isInstanceOf(StackOverflowError.class);
    }
    assertThat(pools.stats().usage().borrowed()).isZero();
  }

  /** Like Spring's, it borrows once to learn the defaults, and then at the first statement. */
  static Connection lazy(DataSource target) throws SQLException {
    target.getConnection().close();
    Connection[] real = new Connection[1];
    return proxy(
        Connection.class,
        (self, method, arguments) -> {
          if (real[0] == null && method.getName().equals("prepareStatement")) {
            real[0] = target.getConnection();
            real[0].setAutoCommit(false);
          }
          if (real[0] != null) {
            return method.invoke(real[0], arguments);
          }
          return method.getReturnType() == boolean.class ? false : null;
        });
  }

  static DataSource source(Callable<Connection> connections) {
    return proxy(DataSource.class, (self, method, arguments) -> connections.call());
  }

  static <T> T proxy(Class<T> type, InvocationHandler handler) {
    return type.cast(
        Proxy.newProxyInstance(
            ConnectionsTest.class.getClassLoader(), new Class<?>[] {type}, handler));
  }

  static String user(Session session) {
    return session.createNativeQuery("select current_user::text", String.class).getSingleResult();
  }

  static long insert(Tenants tenants, SessionFactory factory) {
    Item item = new Item();
    tenants.run("t", () -> factory.inTransaction(session -> session.persist(item)));
    return item.id;
  }

  static SessionFactory factory(Tenants tenants, DataSource through) {
    return RowTenantsTest.factory(
        Item.class, RockpoolHibernate.settings(tenants, through, NO_CACHE));
  }
}
