/** The beans of the extension. They are public only for Quarkus, and are not API. */
@NullMarked
package io.rockpool.quarkus.runtime;

import org.jspecify.annotations.NullMarked;
