/** What SQL can leave behind in a server session, and the reset that clears it. */
@NullMarked
package io.rockpool.internal.session;

import org.jspecify.annotations.NullMarked;
