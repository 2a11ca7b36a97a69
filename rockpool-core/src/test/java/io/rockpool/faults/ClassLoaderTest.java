package io.rockpool.faults;

import static io.rockpool.Support.eventually;
import static io.rockpool.faults.Faults.hosts;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import io.rockpool.testkit.PostgresServer;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;

/** Deploys Rockpool in a loader of its own, as an application server does, and undeploys it. */
@Timeout(60)
class ClassLoaderTest {
  private static final PostgresServer server = PostgresServer.shared();

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void afterCloseTheLoaderIsCollected(boolean withOwnDriver) throws Exception {
    WeakReference<ClassLoader> loader = deployAndUndeploy(withOwnDriver);

    eventually(
        () -> {
          System.gc();
          assertThat(loader.refersTo(null)).as("the loader was collected").isTrue();
        });
  }

  private static WeakReference<ClassLoader> deployAndUndeploy(boolean withOwnDriver)
      throws Exception {
    String own = "(io.rockpool|com.github.benmanes%s)\\..*";
    try (URLClassLoader loader =
        new ChildFirst(own.formatted(withOwnDriver ? "|org.postgresql" : ""))) {
      Object application =
          loader
              .loadClass(Application.class.getName())
              .getConstructor(String.class, boolean.class)
              .newInstance(hosts(server.newTenant(), "localhost:" + server.port()), withOwnDriver);
      assertThat(((Callable<?>) application).call()).isSameAs(loader);
      return new WeakReference<>(loader);
    }
  }

  /** Runs on the test's thread, which lives on like a server's workers. */
  public record Application(String url, boolean ownsDriver) implements Callable<ClassLoader> {
    @Override
    public ClassLoader call() throws SQLException {
      try (PoolRegistry pools = PoolRegistry.builder().build();
          Database db = pools.connect(url)) {
        db.inTransaction(tx -> tx.execute("create table item (id int)"));
        db.execute("insert into item values (?)", 1);
        try (Connection connection = db.getConnection();
            Statement statement = connection.createStatement()) {
          statement.setQueryTimeout(30);
          statement.execute("set work_mem = '8MB'");
        }
      }
      if (ownsDriver && org.postgresql.Driver.isRegistered()) {
        // The driver registers itself with DriverManager, with or without a pool.
        org.postgresql.Driver.deregister();
      }
      return PoolRegistry.class.getClassLoader();
    }
  }

  private static final class ChildFirst extends URLClassLoader {
    private final String ownClasses;

    ChildFirst(String ownClasses) {
      super(
          Stream.of(Application.class, PoolRegistry.class, Caffeine.class, PGConnection.class)
              .map(type -> type.getProtectionDomain().getCodeSource().getLocation())
              .toArray(URL[]::new),
          ClassLoaderTest.class.getClassLoader());
      this.ownClasses = ownClasses;
    }

    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve)
        throws ClassNotFoundException {
      if (!name.matches(ownClasses)) {
        return super.loadClass(name, resolve);
      }
      Class<?> loaded = findLoadedClass(name);
      return loaded != null ? loaded : findClass(name);
    }
  }
}
