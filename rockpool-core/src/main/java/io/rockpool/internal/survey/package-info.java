/** What the sessions of one login learn from the catalog, about all that a reset cannot clear. */
@NullMarked
package io.rockpool.internal.survey;

import org.jspecify.annotations.NullMarked;
