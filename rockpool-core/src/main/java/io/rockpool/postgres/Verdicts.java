package io.rockpool.postgres;

/** What one registry has learnt about SQL texts. Thread-safe. */
public final class Verdicts {}
