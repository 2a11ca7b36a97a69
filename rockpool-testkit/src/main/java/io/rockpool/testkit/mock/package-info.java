/** A pooler that imitates products which the tests cannot run. */
@NullMarked
package io.rockpool.testkit.mock;

import org.jspecify.annotations.NullMarked;
