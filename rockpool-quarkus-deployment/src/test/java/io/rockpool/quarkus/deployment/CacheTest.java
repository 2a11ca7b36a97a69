package io.rockpool.quarkus.deployment;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import io.quarkus.cache.CacheKeyGenerator;
import io.quarkus.cache.CacheResult;
import io.quarkus.test.QuarkusUnitTest;
import io.rockpool.tenant.TenantDirectory;
import io.rockpool.tenant.Tenants;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.lang.reflect.Method;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class CacheTest {
  @RegisterExtension
  static final QuarkusUnitTest application =
      new QuarkusUnitTest()
          .withApplicationRoot(jar -> jar.addClasses(Service.class, Keys.class))
          .overrideConfigKey("quarkus.devservices.enabled", "false")
          .overrideConfigKey("rockpool.tenants.shared-caches", "directory")
          .assertException(
              failure ->
                  assertThat(failure)
                      .hasMessageContainingAll("cache prices", "keyGenerator")
                      .hasMessageNotContainingAny("cache directory", "cache orders"));

  @Singleton
  static class Keys implements CacheKeyGenerator {
    @Inject Tenants tenants;

    @Override
    public Object generate(Method method, Object... arguments) {
      return List.of(tenants.key(), List.of(arguments));
    }
  }

  @Singleton
  static class Service implements TenantDirectory {
    @Override
    @CacheResult(cacheName = "directory")
    public String url(String tenant) {
      return null;
    }

    @CacheResult(cacheName = "orders", keyGenerator = Keys.class)
    int orders() {
      return 1;
    }

    @CacheResult(cacheName = "prices")
    int price() {
      return 1;
    }
  }

  @Test
  void aCacheThatWouldMixTenantsStopsTheBuild() {
    fail("The application was built");
  }
}
