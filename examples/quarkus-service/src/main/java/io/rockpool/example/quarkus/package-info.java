/** A Quarkus service that keeps notes for tenants, in rows of one table. */
@NullMarked
package io.rockpool.example.quarkus;

import org.jspecify.annotations.NullMarked;
