/** The same Spring Data JPA application, on Rockpool's starter or on one pool of a peer. */
@NullMarked
package io.rockpool.benchmarks.jpa;

import org.jspecify.annotations.NullMarked;
