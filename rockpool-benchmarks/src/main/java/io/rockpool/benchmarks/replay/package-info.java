/** The real pool policy on a simulated clock and server, for quick experiments. */
@NullMarked
package io.rockpool.benchmarks.replay;

import org.jspecify.annotations.NullMarked;
