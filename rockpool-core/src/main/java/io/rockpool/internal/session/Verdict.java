package io.rockpool.internal.session;

/**
 * What the classifier found in one SQL text.
 *
 * @param names what the text may refer to; of interest only up to {@link Effect#WRITE}
 * @param onlyQueries whether each statement starts as a query or a write does
 * @param secretFree whether the text has no room for a secret, so that it may be kept
 */
record Verdict(
    Effect effect, Names names, Commands commands, boolean onlyQueries, boolean secretFree) {}
