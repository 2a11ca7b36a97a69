/** One physical connection. Apart from TLS, no other package goes past pgjdbc's supported API. */
@NullMarked
package io.rockpool.internal.pgjdbc;

import org.jspecify.annotations.NullMarked;
