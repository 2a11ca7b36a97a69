package io.rockpool.poolers;

import io.rockpool.PoolRegistry;
import io.rockpool.Registries;
import java.nio.file.Path;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** What the tests of this package have in common: the poolers, and a registry for each test. */
abstract class BehindPoolers {
  static final String ALL = "io.rockpool.poolers.Front#all";
  static final String TYPICAL = "io.rockpool.poolers.Front#typical";
  static final String TRANSACTION_POOLERS = "io.rockpool.poolers.Front#transactionPoolers";

  @TempDir static Path scratch;
  @RegisterExtension static final Fronts fronts = new Fronts(() -> scratch);

  @RegisterExtension final Registries registries = new Registries();

  /** It has the default settings. */
  final PoolRegistry pools = registries.build();
}
