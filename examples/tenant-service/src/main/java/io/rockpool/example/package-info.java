/** A service with a database per tenant. */
@NullMarked
package io.rockpool.example;

import org.jspecify.annotations.NullMarked;
