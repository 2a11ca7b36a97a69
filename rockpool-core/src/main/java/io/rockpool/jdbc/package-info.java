/** The JDBC objects that a borrower sees, and rows and parameters. */
@NullMarked
package io.rockpool.jdbc;

import org.jspecify.annotations.NullMarked;
