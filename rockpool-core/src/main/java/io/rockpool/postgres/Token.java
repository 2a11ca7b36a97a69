package io.rockpool.postgres;

import java.util.Set;

/**
 * A piece of SQL text.
 *
 * @param text a name as the server reads it, a string's raw content, or the symbol
 */
record Token(Kind kind, String text) {
  /** Stands before the first token and after the last. */
  static final Token END = new Token(Kind.SYMBOL, ";");

  enum Kind {
    /** An unquoted word, which may be a keyword. */
    WORD,
    /** A word that is quoted or follows a dot, and so is never a keyword. */
    NAME,
    STRING,
    /** A number or a parameter. */
    VALUE,
    SYMBOL
  }

  boolean is(String keywordOrSymbol) {
    return (kind == Kind.WORD || kind == Kind.SYMBOL) && text.equals(keywordOrSymbol);
  }

  boolean isOneOf(Set<String> keywords) {
    return kind == Kind.WORD && keywords.contains(text);
  }

  boolean isName() {
    return kind == Kind.WORD || kind == Kind.NAME;
  }
}
