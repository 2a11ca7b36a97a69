/** Rockpool as Spring Boot's connection pool, for one database or a database per tenant. */
@NullMarked
package io.rockpool.spring;

import org.jspecify.annotations.NullMarked;
