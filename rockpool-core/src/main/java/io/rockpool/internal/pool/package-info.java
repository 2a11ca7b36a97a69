/** Pools, pins, budgets, waiters and victims: a state machine with no JDBC and no I/O. */
@NullMarked
package io.rockpool.internal.pool;

import org.jspecify.annotations.NullMarked;
