package io.rockpool.postgres;

/** What one pool has learnt about its target. Thread-safe. */
public final class Catalog {}
