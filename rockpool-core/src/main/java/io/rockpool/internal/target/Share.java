package io.rockpool.internal.target;

/** The server that a connection counts against, for budgets, back-pressure and draining. */
public record Share(Address address) {}
