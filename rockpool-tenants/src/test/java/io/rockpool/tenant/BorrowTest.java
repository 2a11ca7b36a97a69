package io.rockpool.tenant;

import static io.rockpool.tenant.TenantsTest.a;
import static io.rockpool.tenant.TenantsTest.server;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.rockpool.ConnectionString;
import io.rockpool.internal.jdbc.BorrowedConnection;
import io.rockpool.testkit.Tenant;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.apache.commons.lang3.ClassUtils;
import org.junit.jupiter.api.Test;

/** What {@link Tenants} does with a connection before the caller gets it. */
class BorrowTest extends Fixture {
  @Test
  void errorAtAnyStepLosesNoConnectionAndLeavesNoTenant() {
    AtomicInteger callsLeft = new AtomicInteger();
    Consumer<String> fault =
        method -> {
          if (!method.equals("close") && callsLeft.getAndDecrement() == 0) {
            throw new OutOfMemoryError("injected");
          }
        };
    int step = 0;
    Throwable thrown;
    do {
      Tenants tenants = tenants(id -> a.url(), watched(fault));
      callsLeft.set(step++);
      thrown =
          catchThrowable(
              () ->
                  tenants.run(
                      "a", () -> tenants.readOnly(() -> tenants.connect(tenants.key())).close()));
      assertThat(pools.stats().usage().borrowed()).as("step %d", step).isZero();
      assertThat(tenants.current()).isEmpty();
    } while (thrown instanceof OutOfMemoryError);
    assertThat(thrown).isNull();
    assertThat(step).isGreaterThan(8);
  }

  @Test
  void newLoginIsIdentifiedOnceForAllTenantsOfItsDatabase() throws SQLException {
    Tenant login = server.newTenant();
    List<String> calls = new ArrayList<>();
    Tenants tenants =
        tenants(id -> login.url() + "?options=-c%20app.tenant%3D" + id, watched(calls::add));
    List<TenantKey> keys =
        Stream.of("1", "2", "3").map(id -> tenants.call(id, tenants::key)).toList();
    assertThat(keys).extracting(TenantKey::database).doesNotHaveDuplicates();

    server.terminate(login);
    List<Connection> fresh = new ArrayList<>();
    for (TenantKey key : keys) {
      fresh.add(tenants.call(key.id(), tenants.dataSource()::getConnection));
    }
    for (Connection connection : fresh) {
      connection.close();
    }
    calls.clear();
    for (int i = 0; i < 30; i++) {
      tenants.connect(keys.get(i % 3)).close();
    }
    assertThat(calls).containsOnlyOnce("createStatement");
  }

  /** The registry's connections, which tell {@code watcher} of each call first. */
  Sources watched(Consumer<String> watcher) {
    return new Sources() {
      @Override
      public DataSource of(ConnectionString url, String tenant) throws SQLException {
        return (DataSource) proxy(pools.dataSource(url), watcher);
      }

      @Override
      public long loginNanos(Connection connection) throws SQLException {
        return Sources.super.loginNanos(connection.unwrap(BorrowedConnection.class));
      }
    };
  }

  static Object proxy(Object real, Consumer<String> watcher) {
    return Proxy.newProxyInstance(
        BorrowTest.class.getClassLoader(),
        ClassUtils.getAllInterfaces(real.getClass()).toArray(Class<?>[]::new),
        (self, method, arguments) -> {
          watcher.accept(method.getName());
          try {
            Object result = method.invoke(real, arguments);
            return method.getName().equals("getConnection") ? proxy(result, watcher) : result;
          } catch (InvocationTargetException e) {
            throw e.getCause();
          }
        });
  }
}
