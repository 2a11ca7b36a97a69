/** The queries of {@code Database}: placeholders, values and rows. */
@NullMarked
package io.rockpool.internal.query;

import org.jspecify.annotations.NullMarked;
