/** One physical connection: log in, probe, reset, close. */
@NullMarked
package io.rockpool.postgres;

import org.jspecify.annotations.NullMarked;
