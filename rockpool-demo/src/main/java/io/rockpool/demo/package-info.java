/** The program behind {@code ./demo}. {@link io.rockpool.demo.Service} is the part to copy. */
@NullMarked
package io.rockpool.demo;

import org.jspecify.annotations.NullMarked;
