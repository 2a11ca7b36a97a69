package io.rockpool.internal.target;

/** The identity of a target, which has one pool. */
public record PoolKey(Login login, SessionSettings settings) {}
