package io.rockpool.internal.session;

import org.jspecify.annotations.Nullable;

/** What the sessions of one login have found out. Thread-safe. */
final class LoginFacts {
  final Prover prover;

  /** Whether a session has been able to write. */
  volatile boolean everWritable;

  /** What the latest new session found around it. */
  volatile @Nullable Surroundings surroundings;

  LoginFacts(LookupPrice price) {
    prover = new Prover(price);
  }
}
