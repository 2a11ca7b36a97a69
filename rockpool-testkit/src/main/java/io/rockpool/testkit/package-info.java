/** A real PostgreSQL, its tenants and a relay that misbehaves on demand. Not published. */
@NullMarked
package io.rockpool.testkit;

import org.jspecify.annotations.NullMarked;
