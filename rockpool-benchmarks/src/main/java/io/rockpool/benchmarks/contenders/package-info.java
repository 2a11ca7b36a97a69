/** Rockpool, its peers and the bare driver behind one interface. */
@NullMarked
package io.rockpool.benchmarks.contenders;

import org.jspecify.annotations.NullMarked;
