package io.rockpool.hibernate;

import io.rockpool.tenant.TenantKey;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * One session's tenant identifier: a {@link TenantKey} that becomes fixed once Hibernate has filed
 * or looked up anything under it, or the session has connected.
 *
 * <p>A restart of the server changes the key, and only the next connection shows that. A session
 * that has not used its key yet can take the new one instead of failing.
 */
final class SessionKey implements Serializable {
  private static final long serialVersionUID = 1L;

  private volatile TenantKey key;
  private transient volatile boolean unused = true;

  SessionKey(TenantKey key) {
    this.key = key;
  }

  TenantKey key() {
    return key;
  }

  /** Returns the key, which can no longer change. */
  TenantKey use() {
    unused = false;
    return key;
  }

  /** Takes {@code current} as its key if that is safe, and returns whether it did. */
  boolean tryFollow(TenantKey current) {
    if (unused && current.differsOnlyByRestart(key)) {
      key = current;
      return true;
    }
    return false;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof SessionKey that && key.equals(that.key);
  }

  /** The query cache files its entries under this. */
  @Override
  public int hashCode() {
    return use().hashCode();
  }

  /** The second-level cache and the sequence blocks file theirs under this. */
  @Override
  public String toString() {
    return use().toString();
  }
}
