package io.rockpool.testkit.mock;

import java.io.IOException;

/** Ends a client's connection with an error message. */
@SuppressWarnings("serial") // it never leaves the pooler
final class Refusal extends IOException {
  final Message error;

  Refusal(Message error) {
    this.error = error;
  }

  Refusal(String state, String text) {
    this(Message.fatal(state, text));
  }
}
