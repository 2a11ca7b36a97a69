/** Runs the methods of a Quarkus application as the tenant of their request. */
@NullMarked
package io.rockpool.quarkus;

import org.jspecify.annotations.NullMarked;
