/**
 * Tenants in databases, schemas or rows, for Hibernate. Start at {@link
 * io.rockpool.hibernate.RockpoolHibernate}.
 */
@NullMarked
package io.rockpool.hibernate;

import org.jspecify.annotations.NullMarked;
