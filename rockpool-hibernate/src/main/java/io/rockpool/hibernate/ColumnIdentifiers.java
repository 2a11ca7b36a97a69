package io.rockpool.hibernate;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.rockpool.tenant.TenantKey;
import io.rockpool.tenant.Tenants;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.UUID;
import org.hibernate.HibernateException;
import org.hibernate.MappingException;
import org.hibernate.type.descriptor.java.JavaType;

/**
 * For a factory with {@code @TenantId} columns, where Hibernate writes the identifier into rows. It
 * is therefore the tenant's id, in the columns' type. {@link ColumnType} turns it into the tenant's
 * key wherever Hibernate files something under it.
 */
final class ColumnIdentifiers implements Identifiers {
  /** For each supported type, the value that stands for no tenant. */
  private static final Map<Class<?>, Object> NONE =
      Map.of(
          String.class,
          "",
          Long.class,
          Long.MIN_VALUE,
          Integer.class,
          Integer.MIN_VALUE,
          UUID.class,
          new UUID(0, 0));

  private final Tenants tenants;
  private final JavaType<Object> type;
  private final Object none;

  /** The key that each tenant had when one of its sessions last opened or connected. */
  private final Cache<Object, TenantKey> keys =
      Caffeine.newBuilder().maximumSize(Tenants.DEFAULT_MAX_CACHED).executor(Runnable::run).build();

  ColumnIdentifiers(Tenants tenants, JavaType<Object> type) {
    Object noTenant = NONE.get(type.getJavaTypeClass());
    if (noTenant == null) {
      throw new MappingException(
          "A @TenantId must be a String, Long, Integer or UUID, not " + type.getTypeName());
    }
    this.tenants = tenants;
    this.type = type;
    this.none = noTenant;
  }

  JavaType<Object> type() {
    return type;
  }

  @Override
  public Object current() {
    TenantKey key = tenants.key();
    if (key == null) {
      return none;
    }
    Object value = valueOf(key.id());
    if (!key.equals(keys.getIfPresent(value))) {
      keys.put(value, key);
    }
    return value;
  }

  @Override
  public Connection connect(Object identifier) throws SQLException {
    if (!type.isInstance(identifier) || identifier.equals(none)) {
      throw Identifiers.noTenant();
    }
    TenantKey key = keyOf(identifier);
    try {
      return tenants.connect(key);
    } catch (SQLException failure) {
      TenantKey newer = Identifiers.newKey(tenants, key, failure);
      keys.put(identifier, newer);
      return tenants.connect(newer);
    }
  }

  TenantKey keyOf(Object value) {
    TenantKey key = value.equals(none) ? KeyIdentifiers.NONE : keys.getIfPresent(value);
    if (key == null) {
      // Not through the cache's loader, which would hold a lock while the server is asked.
      key = Identifiers.keyOf(tenants, value.toString());
      keys.put(value, key);
    }
    return key;
  }

  /** Only one spelling of a value is accepted, or tenants "7" and "007" would share their rows. */
  private Object valueOf(String id) {
    Object value;
    try {
      value = type.fromString(id);
    } catch (IllegalArgumentException malformed) {
      value = none;
    }
    if (value.equals(none) || !value.toString().equals(id)) {
      throw new HibernateException(
          ("The current tenant's id does not fit the @TenantId columns: it must be a %s as its"
                  + " toString() writes it, and not \"%s\"")
              .formatted(type.getTypeName(), none));
    }
    return value;
  }
}
