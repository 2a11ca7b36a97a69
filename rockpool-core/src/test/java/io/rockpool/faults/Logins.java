package io.rockpool.faults;

import io.rockpool.Names;
import io.rockpool.Seams;
import io.rockpool.internal.net.Network;
import io.rockpool.internal.pgjdbc.LoginFailure;
import io.rockpool.internal.pgjdbc.Peer;
import io.rockpool.internal.pgjdbc.PhysicalConnection;
import io.rockpool.internal.target.Access;
import io.rockpool.internal.target.Address;
import io.rockpool.internal.target.Policy;
import io.rockpool.internal.target.Share;
import io.rockpool.testkit.Tenant;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CopyOnWriteArrayList;

/** Logs physical connections in without a registry, on a network whose names come from the test. */
final class Logins implements AutoCloseable {
  private static final Policy POLICY = Seams.defaultPolicy();

  final Names names = new Names();
  private final Network network = new Network(names, Thread::new);
  private final List<PhysicalConnection> made = new CopyOnWriteArrayList<>();
  private final Tenant tenant;

  Logins(Tenant tenant) {
    this.tenant = tenant;
  }

  PhysicalConnection to(String host, int port) {
    Address address = new Address(host, port);
    PhysicalConnection connection =
        new PhysicalConnection(address, new Share(address, null, "", ""), new Peer.Memory());
    made.add(connection);
    return connection;
  }

  /** Returns null on success. */
  LoginFailure logIn(PhysicalConnection connection, Duration timeout, Map<String, String> extra)
      throws SQLException {
    Properties properties = new Properties();
    properties.putAll(
        Map.of(
            "user", tenant.user(), "password", tenant.password(), "PGDBNAME", tenant.database()));
    properties.putAll(extra);
    return connection.logIn(
        properties, Access.parse(tenant.url()), POLICY, network, () -> {}, timeout.toNanos());
  }

  LoginFailure logIn(String host, Duration timeout) throws SQLException {
    return logIn(to(host, tenant.port()), timeout, Map.of());
  }

  @Override
  public void close() {
    names.close();
    PhysicalConnection.close(made, PhysicalConnection.CloseMode.DEAD);
    network.close();
  }
}
