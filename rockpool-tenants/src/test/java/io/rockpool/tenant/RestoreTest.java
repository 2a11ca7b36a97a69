package io.rockpool.tenant;

import static io.rockpool.tenant.TenantsTest.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.PoolRegistry;
import io.rockpool.tenant.DataDirectory.Start;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RestoreTest {
  @Test
  void databaseRestoredFromAPhysicalBackupGetsANewKey(@TempDir Path backup) throws Exception {
    try (PostgresServer server = PostgresServer.builder().start();
        PoolRegistry pools = PoolRegistry.builder().build()) {
      Tenant tenant = server.newTenant();
      Tenants tenants = new Tenants(pools, id -> tenant.url());
      DataDirectory.backUp(server, backup);

      for (Start start : new Start[] {Start.AS_COPIED, Start.RECOVERING}) {
        TenantKey before = tenants.call("t", tenants::key);
        DataDirectory.restore(server, backup, start);
        assertThat(server.value(String.class, "select pg_walfile_name(pg_current_wal_lsn())"))
            .startsWith(start == Start.AS_COPIED ? "00000001" : "00000002");

        assertFails("57P03", () -> tenants.connect(before).close());
        Tenants elsewhere = new Tenants(pools, id -> tenant.url());
        assertThat(tenants.call("t", tenants::key))
            .isNotEqualTo(before)
            .isEqualTo(elsewhere.call("t", elsewhere::key));
      }
    }
  }
}
