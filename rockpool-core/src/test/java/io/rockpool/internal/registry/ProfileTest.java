package io.rockpool.internal.registry;

import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.SessionReset;
import io.rockpool.internal.target.Access;
import io.rockpool.internal.target.Fingerprinter;
import io.rockpool.internal.target.PoolKey;
import java.sql.SQLException;
import java.util.Map;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;

class ProfileTest {
  @Test
  void driverPropertiesCountInWhatIsSharedButNotInHowAPoolIsFound() throws SQLException {
    Fingerprinter fingerprinter = new Fingerprinter();
    BiFunction<Access, Map<String, String>, PoolKey> keys =
        (access, properties) ->
            new Profile(
                    access, fingerprinter, new Profile.Options(1, SessionReset.AUTO, properties))
                .key;
    Access a = Access.parse("host=h").withSearchPath("a").withSetting("app.tenant", "1");
    PoolKey key = keys.apply(a, Map.of("options", "-c app.region=eu", "currentSchema", "forced"));

    assertThat(key).isEqualTo(fingerprinter.key(a));
    assertThat(key.settings().values())
        .isEqualTo(Map.of("search_path", "forced", "app.tenant", "1", "app.region", "eu"));
    assertThat(key.login())
        .isEqualTo(keys.apply(a.withSearchPath("b"), Map.of("options", "-c app.region=us")).login())
        .isNotEqualTo(keys.apply(a, Map.of()).login())
        .isNotEqualTo(
            keys.apply(a, Map.of("options", "-c app.region=eu", "readOnly", "true")).login());
  }
}
