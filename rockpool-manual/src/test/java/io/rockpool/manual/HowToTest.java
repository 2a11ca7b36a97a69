package io.rockpool.manual;

import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.PoolRegistry;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.nio.file.Path;
import org.commonmark.node.FencedCodeBlock;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Follows the how-tos for schema and row tenants, whose Java includes the isolation check. */
class HowToTest {
  @TempDir Path classes;

  @ParameterizedTest
  @CsvSource({"rows-per-tenant.md, market", "schema-per-tenant.md, shop"})
  void theSqlAndTheJavaGiveTheTenantsOwnItem(String file, String database) throws Exception {
    PostgresServer server = PostgresServer.shared();
    Page page = Page.read(Page.ROOT.resolve("docs/how-to").resolve(file));
    String script = page.nodes(FencedCodeBlock.class).get(0).getLiteral();
    String[] parts = script.split("\\\\connect " + database, -1);
    // A database cannot be created in the same query as anything else.
    parts[0].lines().filter(line -> !line.isBlank()).forEach(server::execute);
    server.execute(database, parts[1]);

    try (PoolRegistry pools = PoolRegistry.builder().build()) {
      Object item =
          page.snippets()
              .get(0)
              .run(
                  classes,
                  scope -> {
                    scope.pools = pools;
                    scope.url = new Tenant(database, "change-me", database, server.port()).url();
                  });
      assertThat(item).isEqualTo("kelp");
    }
  }
}
