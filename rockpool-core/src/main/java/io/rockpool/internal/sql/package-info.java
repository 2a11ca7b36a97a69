/** The one scanner of SQL text. */
@NullMarked
package io.rockpool.internal.sql;

import org.jspecify.annotations.NullMarked;
