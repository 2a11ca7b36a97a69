/** What a connection string means: three grammars, policy and fingerprint. */
@NullMarked
package io.rockpool.target;

import org.jspecify.annotations.NullMarked;
