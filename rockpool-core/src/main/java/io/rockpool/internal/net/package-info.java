/** Sockets, deadlines and name lookup. */
@NullMarked
package io.rockpool.internal.net;

import org.jspecify.annotations.NullMarked;
