/** The current tenant and its database. Start at {@link io.rockpool.tenant.Tenants}. */
@NullMarked
package io.rockpool.tenant;

import org.jspecify.annotations.NullMarked;
