package io.rockpool.internal.session;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.rockpool.internal.target.Login;
import io.rockpool.internal.target.SessionSettings;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the sessions of one registry share. Bounded and thread-safe, with no thread of its own. */
public final class Knowledge {
  final Verdicts verdicts = new Verdicts();
  final SchemaChanges changes = new SchemaChanges();
  private final LookupPrice lookupPrice = new LookupPrice();

  /** Only sessions hold a namespace, so there are about as many as connections. */
  private final Cache<Key, Namespace> namespaces =
      Caffeine.newBuilder().executor(Runnable::run).weakValues().build();

  /** The role counts because the path may hold {@code "$user"}. */
  private record Key(Login login, @Nullable String path, @Nullable String role) {}

  /** To be read before a login starts, so that its session can tell which changes it has missed. */
  public long loginVersion() {
    return changes.loginVersion();
  }

  Namespace namespace(Login login, SessionSettings settings) {
    Map<String, String> values = settings.values();
    Key key =
        new Key(login, values.get(SessionSettings.SEARCH_PATH), values.get(SessionSettings.ROLE));
    return namespaces.get(key, unused -> new Namespace(lookupPrice));
  }
}
