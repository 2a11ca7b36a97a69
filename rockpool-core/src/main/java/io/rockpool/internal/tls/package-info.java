/** Certificates and keys: reading them, and the TLS context that a login makes from them. */
@NullMarked
package io.rockpool.internal.tls;

import org.jspecify.annotations.NullMarked;
