package io.rockpool.poolers;

import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.ConnectionString;
import io.rockpool.PoolRegistry;
import io.rockpool.poolers.Front.Running;
import io.rockpool.testkit.SecondClient;
import io.rockpool.testkit.Tenant;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterTestExecutionCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Keeps the poolers running for the tests of a class. After each test, with its registry still
 * open, a second client looks for leftovers behind a transaction pooler. A pooler whose test has
 * failed is replaced, so that one fault fails one test.
 */
final class Fronts implements AfterTestExecutionCallback, AfterAllCallback {
  /** Turns a hang into a failure. */
  static final String PATIENCE =
      "socketTimeout=" + Integer.getInteger("rockpool.test.patience", 20);

  private final Supplier<Path> scratch;
  private final Supplier<Tenant> login;
  private final Map<Front, Running> running = new EnumMap<>(Front.class);
  private final Map<Front, SecondClient> secondClients = new EnumMap<>(Front.class);
  private Front inUse;

  Fronts(Supplier<Path> scratch) {
    this(scratch, () -> Shop.login);
  }

  Fronts(Supplier<Path> scratch, Supplier<Tenant> login) {
    this.scratch = scratch;
    this.login = login;
  }

  /** The login through this front. */
  Tenant login(Front front) throws Exception {
    if (!running.containsKey(front)) {
      // PgBouncer may run as another user.
      scratch.get().toFile().setExecutable(true, false);
      Path directory = Files.createTempDirectory(scratch.get(), "");
      running.put(front, front.starter.start(directory, login.get()));
    }
    inUse = front;
    Tenant through = running.get(front).login();
    if (front.poolsTransactions && !secondClients.containsKey(front)) {
      secondClients.put(front, new SecondClient(through, Front.BACKENDS, "app.tenant"));
      // This also makes the pooler open all its backends.
      assertNoLeftovers();
    }
    return through;
  }

  /** A string with nothing in it that tells of a pooler. */
  ConnectionString url(Front front) throws Exception {
    return url(login(front));
  }

  static ConnectionString url(Tenant login) throws SQLException {
    return ConnectionString.parse(login.url() + "?" + PATIENCE);
  }

  /** Each customer in turn sees and writes what the bare driver does directly on the server. */
  static void assertServes(
      PoolRegistry pools, ConnectionString url, List<Customer> customers, Visit.Script script)
      throws SQLException {
    for (Customer customer : customers) {
      List<String> expected = Shop.verdict(customer.options(), script);
      assertThat(Visit.of(pools.dataSource(customer.in(url)).getConnection(), script))
          .as("%s", customer)
          .isEqualTo(expected);
    }
  }

  void assertNoLeftovers() throws SQLException {
    if (secondClients.containsKey(inUse)) {
      assertThat(secondClients.get(inUse).leftovers()).as("leftovers on the backends").isEmpty();
    }
  }

  @Override
  public void afterTestExecution(ExtensionContext context) throws Exception {
    boolean clean = false;
    try {
      if (context.getExecutionException().isEmpty()) {
        assertNoLeftovers();
        clean = true;
      }
    } finally {
      if (!clean) {
        stop(inUse);
        Shop.takeJournal();
      }
      inUse = null;
    }
  }

  @Override
  public void afterAll(ExtensionContext context) throws Exception {
    for (Front front : Front.values()) {
      stop(front);
    }
  }

  void stop(Front front) throws Exception {
    if (secondClients.containsKey(front)) {
      secondClients.remove(front).close();
    }
    if (running.containsKey(front)) {
      running.remove(front).pooler().close();
    }
  }
}
