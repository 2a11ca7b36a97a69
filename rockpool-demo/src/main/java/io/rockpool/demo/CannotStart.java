package io.rockpool.demo;

/** Something the user can put right. The message is printed, so it holds no secret. */
final class CannotStart extends RuntimeException {
  private static final long serialVersionUID = 1;

  CannotStart(String message) {
    super(message);
  }
}
