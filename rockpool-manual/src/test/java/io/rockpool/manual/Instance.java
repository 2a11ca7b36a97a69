package io.rockpool.manual;

import io.rockpool.PoolRegistry;
import io.rockpool.tenant.TenantDirectory;
import io.rockpool.tenant.TenantException;
import io.rockpool.tenant.Tenants;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.UUID;

/**
 * One instance of a service, for {@link MoveTest}. It inserts for each tenant until its input ends,
 * and prints each outcome. Arguments: the compiled directory, the catalog, and the tenants' ids.
 */
final class Instance {
  private Instance() {}

  public static void main(String[] args) throws Exception {
    PoolRegistry pools = PoolRegistry.builder().build();
    var loader = new URLClassLoader(new URL[] {Path.of(args[0]).toUri().toURL()});
    Scope snippet = (Scope) loader.loadClass("Source").getConstructor().newInstance();
    snippet.db = pools.connect(args[1]);
    Tenants tenants = new Tenants(pools, (TenantDirectory) snippet.run());
    for (String id : Arrays.asList(args).subList(2, args.length)) {
      for (boolean slow : new boolean[] {false, true}) {
        new Thread(() -> keepWriting(tenants, id, slow)).start();
      }
    }
    System.in.read();
    Runtime.getRuntime().halt(0);
  }

  private static void keepWriting(Tenants tenants, String id, boolean slow) {
    while (true) {
      String name = UUID.randomUUID().toString();
      try {
        String database = tenants.call(id, () -> insert(tenants, name, slow));
        System.out.println(String.join(" ", "wrote", id, database, name));
      } catch (SQLException | TenantException e) {
        System.out.println(
            String.join(" ", "failed", id, "" + tenants.httpStatusOf(e).orElse(500)));
      }
      pause(5);
    }
  }

  /** A slow one is likely to be in the middle of its transaction when the fence goes up. */
  private static String insert(Tenants tenants, String name, boolean slow) throws SQLException {
    try (Connection connection = tenants.dataSource().getConnection();
        PreparedStatement insert =
            connection.prepareStatement("insert into item (name) values (?)")) {
      connection.setAutoCommit(!slow);
      insert.setString(1, name);
      insert.executeUpdate();
      if (slow) {
        pause(150);
        connection.commit();
      }
      return connection.getCatalog();
    }
  }

  private static void pause(int millis) {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }
}
