package io.rockpool.internal.sql;

import java.util.Set;

/**
 * A piece of SQL text.
 *
 * @param text a name as the server reads it, a string's raw content, or the symbol
 */
public record Token(Kind kind, String text) {
  /** Stands before the first token and after the last. */
  public static final Token END = new Token(Kind.SYMBOL, ";");

  public enum Kind {
    /** An unquoted word, which may be a keyword. */
    WORD,
    /** A word that is quoted or follows a dot, and so is never a keyword. */
    NAME,
    STRING,
    /** A number or a parameter. The text is "?" for a JDBC placeholder, and empty otherwise. */
    VALUE,
    SYMBOL
  }

  public boolean is(String keywordOrSymbol) {
    return (kind == Kind.WORD || kind == Kind.SYMBOL) && text.equals(keywordOrSymbol);
  }

  public boolean isOneOf(Set<String> keywords) {
    return kind == Kind.WORD && keywords.contains(text);
  }

  /** A name as the catalog has it. */
  public String unquoted() {
    return text.replace("\"\"", "\"");
  }

  public boolean isPlaceholder() {
    return kind == Kind.VALUE && !text.isEmpty();
  }

  public boolean isName() {
    return kind == Kind.WORD || kind == Kind.NAME;
  }
}
