package io.rockpool.internal.pgjdbc;

/**
 * Decides which statements of ours travel among the driver's. The {@link Pipeline} calls it under
 * the driver's lock. An <em>exchange</em> is what the driver sends before it reads an answer.
 */
public interface Escort {
  /** Starts the message of an error that a statement of ours raises on purpose. */
  String OWN_ERROR = "Rockpool: ";

  /** While this is false the escort adds nothing, and the driver's bytes go out as they are. */
  boolean isEscorting();

  /**
   * Adds what must come first in an exchange.
   *
   * @return whether to be told of this exchange's statements and of its Sync
   */
  boolean beforeExchange(OwnStatements out);

  /**
   * Called if what {@link #beforeExchange} added has failed, so that the server has skipped the
   * exchange. Returns true if it has added statements to send that exchange behind again.
   */
  boolean retry(String sqlState, OwnStatements out);

  /** A statement of ours has failed for good, which ends the connection. */
  void failed(String message);

  /**
   * Adds what must come before one statement of the driver's.
   *
   * @param sql its text, or empty if that is not known
   * @param simple whether it is a simple query, which no Sync follows
   */
  void beforeStatement(String sql, boolean simple, OwnStatements out);

  /** Returns whether to close the named statements that the driver has parsed. */
  boolean beforeSync(OwnStatements out);
}
