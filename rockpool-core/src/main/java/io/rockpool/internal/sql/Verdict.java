package io.rockpool.internal.sql;

import java.util.List;
import java.util.Set;

/**
 * What the classifier found in one SQL text.
 *
 * @param activity the {@link Activity} bits that running it adds
 * @param tables hash codes of the names that stand where a table does
 * @param calls the functions that it names, other than harmless built-ins
 * @param secretFree whether the text has no room for a secret, so that it may be kept
 */
public record Verdict(
    int activity, List<Integer> tables, Set<String> calls, Commands commands, boolean secretFree) {}
