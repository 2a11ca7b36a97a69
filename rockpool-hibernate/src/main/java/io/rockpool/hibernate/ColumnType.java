package io.rockpool.hibernate;

import io.rockpool.tenant.UnknownTenantException;
import java.io.Serializable;
import org.hibernate.SharedSessionContract;
import org.hibernate.type.descriptor.WrapperOptions;
import org.hibernate.type.descriptor.java.AbstractClassJavaType;
import org.hibernate.type.descriptor.java.ImmutableMutabilityPlan;
import org.jspecify.annotations.Nullable;

/**
 * The type of a {@code @TenantId} identifier. It binds to SQL as the columns' own type does, but
 * gives the tenant's key as its text and its cached form. Those two are what Hibernate files cache
 * entries and sequence blocks under.
 */
@SuppressWarnings("serial") // Hibernate's types are Serializable in name only
final class ColumnType extends AbstractClassJavaType<Object> {
  private final ColumnIdentifiers identifiers;

  ColumnType(ColumnIdentifiers identifiers) {
    super(
        identifiers.type().getJavaTypeClass(),
        new ImmutableMutabilityPlan<>() {
          @Override
          public Serializable disassemble(Object value, SharedSessionContract session) {
            return identifiers.keyOf(value);
          }
        });
    this.identifiers = identifiers;
  }

  /** Hibernate also asks this for an error message, about a value that may be no tenant's id. */
  @Override
  public String toString(Object value) {
    try {
      return identifiers.keyOf(value).toString();
    } catch (UnknownTenantException e) {
      return "unknown/" + value;
    }
  }

  @Override
  public <X> @Nullable X unwrap(@Nullable Object value, Class<X> type, WrapperOptions options) {
    return identifiers.type().unwrap(value, type, options);
  }

  @Override
  public <X> @Nullable Object wrap(@Nullable X value, WrapperOptions options) {
    return identifiers.type().wrap(value, options);
  }
}
