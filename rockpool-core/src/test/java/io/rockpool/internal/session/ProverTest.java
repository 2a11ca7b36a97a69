package io.rockpool.internal.session;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How many namespaces a login remembers. */
class ProverTest {
  @ParameterizedTest
  @CsvSource({"1, 10000, true", "1, 20000, false", "10000, 1000, false"})
  void namespacesAreForgottenOnceTheyTakeAFewMegabytes(int length, int others, boolean kept) {
    Prover prover = new Prover(new LookupPrice());
    Namespace quiet = prover.namespace(key("quiet"));
    Namespace busy = prover.namespace(key("busy"));

    for (int i = 0; i < others; i++) {
      prover.namespace(key("s".repeat(length) + i));
      assertThat(prover.namespace(key("busy"))).isSameAs(busy);
    }

    assertThat(prover.namespace(key("quiet")) == quiet).isEqualTo(kept);
  }

  private static Namespace.Key key(String path) {
    return new Namespace.Key(path, null, true);
  }
}
