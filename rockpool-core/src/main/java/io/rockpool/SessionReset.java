package io.rockpool;

/** When a returned connection's session is reset. Open transactions roll back in every mode. */
public enum SessionReset {
  /** Reset unless the borrower's SQL is known to leave nothing behind. */
  AUTO,
  /** Reset after every borrower that used the connection. */
  ALWAYS,
  /** Never reset: session state passes from one borrower to the next. */
  NEVER
}
