package io.rockpool;

import io.rockpool.pool.Pool;
import io.rockpool.postgres.Catalog;
import io.rockpool.postgres.Session;
import io.rockpool.target.Address;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A pool's own settings, and what it has learnt of its database. Thread-safe. */
final class Profile {
  final Session.Mode reset;
  final Map<String, String> driverProperties;
  final Catalog catalog = new Catalog();
  volatile @Nullable Address lastHost;

  Profile(TargetSettings settings) {
    reset = Session.Mode.valueOf(settings.sessionReset.name());
    driverProperties = Map.copyOf(settings.driverProperties);
  }

  static Profile of(Pool pool) {
    return (Profile) pool.attachment();
  }

  /** The value that the driver will get for a parameter. */
  static @Nullable String parameter(Pool pool, String name) {
    return of(pool).driverProperties.getOrDefault(name, pool.target().parameters().get(name));
  }
}
