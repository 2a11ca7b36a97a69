/** Acts on the pool's decisions: handles, borrowing, logging in, housekeeping and shutdown. */
@NullMarked
package io.rockpool.internal.registry;

import org.jspecify.annotations.NullMarked;
