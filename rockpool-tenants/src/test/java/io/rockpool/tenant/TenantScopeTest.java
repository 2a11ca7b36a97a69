package io.rockpool.tenant;

import static io.rockpool.tenant.TenantsTest.a;
import static io.rockpool.tenant.TenantsTest.b;
import static io.rockpool.tenant.TenantsTest.userOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class TenantScopeTest extends Fixture {
  final Tenants tenants = tenants(Map.of("a", a.url(), "b", b.url())::get);

  @Test
  void scopesNestWithCallsAndCloseOnce() throws SQLException {
    try (TenantScope outer = tenants.open("a")) {
      Tenants.Snapshot ofB = tenants.call("b", tenants::snapshot);
      TenantScope inner = ofB.open();
      assertThat(userOf(tenants)).isEqualTo(b.user());
      inner.close();
      inner.close();
      assertThatThrownBy(() -> tenants.open("c")).isInstanceOf(UnknownTenantException.class);
      assertThat(userOf(tenants)).isEqualTo(a.user());
    }
    assertThat(tenants.current()).isEmpty();
    assertThat(logged).isEmpty();
  }

  @Test
  void scopeLeftOpenEndsWithTheOneAroundIt() {
    TenantScope inCall = tenants.call("a", () -> tenants.open("b"));
    assertThat(tenants.current()).isEmpty();
    assertThat(logged).singleElement().asString().contains("tenant \"b\" was left open");

    TenantScope outer = tenants.open("a");
    inCall.close();
    assertThat(tenants.current()).hasValue("a");
    TenantScope inner = tenants.open("b");
    outer.close();
    assertThat(tenants.current()).isEmpty();
    inner.close();
    assertThat(tenants.current()).isEmpty();
    assertThat(logged).hasSize(2);
  }

  @Test
  void scopeThatNobodyCanCloseIsEndedAndReported() {
    tenants.open("a");
    await()
        .pollInSameThread()
        .until(
            () -> {
              System.gc();
              return tenants.current().isEmpty();
            });
    assertThat(logged).singleElement().asString().contains("tenant \"a\" was left open");
  }

  @Test
  void closingOnAnotherThreadFailsAndStillTakesTheTenantAway() {
    TenantScope scope = tenants.open("a");
    assertThatThrownBy(
            CompletableFuture.runAsync(scope::close, task -> new Thread(task).start())::join)
        .hasMessageContaining("must be closed there");
    assertThat(tenants.current()).isEmpty();
  }

  @Test
  void listenersAreUndoneInReverseEvenIfOneFails() {
    List<String> undone = new ArrayList<>();
    for (String name : List.of("first", "second", "refusing")) {
      tenants.addListener(
          new TenantListener() {
            @Override
            public Runnable switched() {
              if (name.equals("refusing") && tenants.current().isPresent()) {
                throw new IllegalStateException(name);
              }
              return () -> tenants.current().ifPresent(id -> undone.add(name + " " + id));
            }
          });
    }
    assertThatThrownBy(() -> tenants.open("a")).hasMessage("refusing");
    assertThat(undone).containsExactly("second a", "first a");
    assertThat(tenants.current()).isEmpty();
  }
}
