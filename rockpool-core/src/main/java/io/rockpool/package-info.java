/** The public API. Start at {@code PoolRegistry}. */
@NullMarked
package io.rockpool;

import org.jspecify.annotations.NullMarked;
