/**
 * The ordinary application: a shop with joined tables, a view, triggers and extensions, and its
 * requests through plain JDBC.
 */
@NullMarked
package io.rockpool.benchmarks.app;

import org.jspecify.annotations.NullMarked;
