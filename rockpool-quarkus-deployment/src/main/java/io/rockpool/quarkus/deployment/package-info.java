/** The build steps of the extension. They are not API. */
@NullMarked
package io.rockpool.quarkus.deployment;

import org.jspecify.annotations.NullMarked;
