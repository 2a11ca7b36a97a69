/** One physical connection. No other package uses pgjdbc beyond its supported API. */
@NullMarked
package io.rockpool.internal.pgjdbc;

import org.jspecify.annotations.NullMarked;
