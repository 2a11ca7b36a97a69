/** Rockpool's meters for Micrometer: see {@link io.rockpool.micrometer.RockpoolMetrics}. */
@NullMarked
package io.rockpool.micrometer;

import org.jspecify.annotations.NullMarked;
