package io.rockpool.internal.session;

/**
 * One way in which a word of a SQL text may refer to something in the catalog.
 *
 * @param schema empty for the schemas of the session's path
 */
record Name(Use use, String schema, String name) {
  enum Use {
    /** A table, a view or a type, in a text that writes nothing. */
    READ,
    /** The same, in a text that writes. */
    WRITE,
    /** A function, with parentheses. The classifier has judged the built-in ones. */
    CALL,
    /** A word after a dot, which calls a function of that name if there is no such column. */
    FIELD
  }
}
