/** JMH benchmarks. A class is one job, and each of its methods is one way to do that job. */
@NullMarked
package io.rockpool.benchmarks.micro;

import org.jspecify.annotations.NullMarked;
