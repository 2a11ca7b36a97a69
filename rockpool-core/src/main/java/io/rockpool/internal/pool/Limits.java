package io.rockpool.internal.pool;

import io.rockpool.internal.target.Address;
import java.util.function.ToIntFunction;

/** The bounds that {@link Pools} enforces. {@code serverBudget} runs under its lock. */
public record Limits(
    int maxPools,
    boolean overflow,
    int poolWarningThreshold,
    int maxConnections,
    ToIntFunction<Address> serverBudget,
    long idleTimeoutNanos,
    long maxLifetimeNanos) {}
