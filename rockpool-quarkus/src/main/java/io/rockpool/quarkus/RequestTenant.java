package io.rockpool.quarkus;

import org.jspecify.annotations.Nullable;

/**
 * The bean that tells {@link AsTenant} whose request this is. Whether the caller may act for that
 * tenant is for you to check.
 */
@FunctionalInterface
public interface RequestTenant {
  /** The id of the current request's tenant, or null to run it with none. */
  @Nullable String id();
}
