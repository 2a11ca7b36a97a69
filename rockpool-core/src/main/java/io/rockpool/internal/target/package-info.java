/** What a connection string means: three grammars, the policy and the four identities. */
@NullMarked
package io.rockpool.internal.target;

import org.jspecify.annotations.NullMarked;
