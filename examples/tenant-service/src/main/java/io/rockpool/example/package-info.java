/** A service with database, schema and row tenants. */
@NullMarked
package io.rockpool.example;

import org.jspecify.annotations.NullMarked;
