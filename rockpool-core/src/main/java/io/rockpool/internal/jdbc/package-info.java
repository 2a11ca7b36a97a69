/** What a borrower holds: connections, statements and result sets that work until the return. */
@NullMarked
package io.rockpool.internal.jdbc;

import org.jspecify.annotations.NullMarked;
