/**
 * A database per tenant for Hibernate. Start at {@link io.rockpool.hibernate.RockpoolHibernate}.
 */
@NullMarked
package io.rockpool.hibernate;

import org.jspecify.annotations.NullMarked;
