/** Measures Rockpool beside its peers on a real server. Start at {@code Main}. */
@NullMarked
package io.rockpool.benchmarks;

import org.jspecify.annotations.NullMarked;
