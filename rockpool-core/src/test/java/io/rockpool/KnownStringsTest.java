package io.rockpool;

import static io.rockpool.Support.request;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The registry remembers where a string led, which must never override {@code perTarget}. */
class KnownStringsTest {
  @RegisterExtension final Registries registries = new Registries();

  private final Tenant a = PostgresServer.shared().newTenant();
  private final Tenant b = PostgresServer.shared().newTenant();

  @Test
  void aTargetThatReturnsGetsWhatPerTargetSaysNow() throws Exception {
    AtomicReference<String> memory = new AtomicReference<>();
    PoolRegistry pools =
        registries.build(
            it ->
                it.maxPools(1)
                    .perTarget(
                        (target, own) ->
                            own.driverProperty("options", "-c work_mem=" + memory.get())));
    String url = a.url();
    for (String wanted : List.of("5MB", "5MB", "6MB", "6MB")) {
      memory.set(wanted);
      try (Database db = pools.connect(url)) {
        assertThat(
                db.query("select current_user::text as who, current_setting('work_mem') as memory"))
            .containsExactly(Map.of("who", a.user(), "memory", wanted));
      }
      request(pools, b.url());
    }
  }

  @Test
  void aCallersOwnIdentityIsNotRememberedThroughAnotherStringThatSpellsItOut() throws Exception {
    AtomicReference<String> caller = new AtomicReference<>("first");
    PoolRegistry pools =
        registries.build(
            it ->
                it.trustedParameters("jaasApplicationName")
                    .perTarget(
                        (target, own) -> {
                          if (!target.toString().contains("jaas")) {
                            own.driverProperty("jaasApplicationName", caller.get());
                          }
                        }));
    String url = a.jdbcUrl();
    request(pools, url + "&jaasApplicationName=first");
    int first = request(pools, url);

    caller.set("second");

    assertThat(request(pools, url)).isNotEqualTo(first);
  }
}
