package io.rockpool.spring;

/** The application's dependencies or properties must change, and the message says how. */
final class SetupException extends IllegalStateException {
  private static final long serialVersionUID = 1L;

  SetupException(String message) {
    super(message);
  }

  SetupException(String message, Throwable cause) {
    super(message, cause);
  }
}
