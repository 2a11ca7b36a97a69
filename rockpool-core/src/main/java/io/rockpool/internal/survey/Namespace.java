package io.rockpool.internal.survey;

import io.rockpool.internal.target.SessionSettings;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What decides the meaning of the names in a statement. The role counts because the path may hold
 * {@code "$user"}.
 */
public record Namespace(@Nullable String path, @Nullable String role, List<String> schemas) {
  /** Among the {@link #laterSchemas}, this stands for {@code public} behind a role's own schema. */
  static final String USER = "$user";

  public static Namespace of(SessionSettings settings) {
    return new Namespace(
        settings.values().get(SessionSettings.SEARCH_PATH),
        settings.values().get(SessionSettings.ROLE),
        settings.schemas());
  }

  /** Whether its names can mean other things than those of another target of the login. */
  public boolean isTenants() {
    return path != null || role != null;
  }

  /** Whether the server is sure to take the path and the role. */
  boolean isSurelyValid() {
    return role == null && (path == null || !schemas.isEmpty());
  }

  /** The schemas whose tables a new one of the tenant's own would hide. */
  public List<String> laterSchemas() {
    if (schemas.size() < 2) {
      return path == null && role != null ? List.of(USER) : List.of();
    } else if (role == null && schemas.contains(USER)) {
      return schemas.stream().filter(schema -> !schema.equals(USER)).skip(1).toList();
    }
    return schemas.subList(1, schemas.size());
  }
}
