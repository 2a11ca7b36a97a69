package io.rockpool.internal.registry;

import io.rockpool.SessionReset;
import io.rockpool.internal.session.Catalog;
import io.rockpool.internal.session.Session;
import io.rockpool.internal.target.Access;
import io.rockpool.internal.target.Address;
import io.rockpool.internal.target.Target;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A pool's own settings, and what it has learnt of its database. Thread-safe. */
public final class Profile {
  /** Applies the application's {@code perTarget} to a target, which comes without its secrets. */
  public interface Factory {
    Profile of(Access access);
  }

  final int poolSize;
  final Session.Mode reset;
  final Map<String, String> driverProperties;

  /** What the driver gets: the string's parameters, and the driver properties over them. */
  final Map<String, String> parameters;

  final Catalog catalog = new Catalog();
  volatile @Nullable Address lastHost;

  public Profile(
      Target target, int poolSize, SessionReset reset, Map<String, String> driverProperties) {
    this.poolSize = poolSize;
    this.reset = Session.Mode.valueOf(reset.name());
    this.driverProperties = Map.copyOf(driverProperties);
    Map<String, String> merged = new HashMap<>(target.parameters());
    merged.putAll(driverProperties);
    this.parameters = Map.copyOf(merged);
  }
}
