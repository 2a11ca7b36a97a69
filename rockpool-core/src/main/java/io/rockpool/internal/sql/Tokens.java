package io.rockpool.internal.sql;

import java.util.ArrayList;
import java.util.List;

/** All the tokens of a text, for readers that look ahead and back. */
public final class Tokens {
  private final List<Token> tokens = new ArrayList<>();
  private final Lexer lexer;

  /** Reads the text as a server with {@code standard_conforming_strings} on does. */
  public Tokens(String sql) {
    this(sql, true);
  }

  public Tokens(String sql, boolean standardStrings) {
    lexer = new Lexer(sql, standardStrings);
    while (lexer.next()) {
      tokens.add(lexer.token());
    }
  }

  /** See {@link Lexer#isCertain}. */
  public boolean areCertain() {
    return lexer.isCertain();
  }

  /** See {@link Lexer#hasFreeText}. */
  public boolean haveFreeText() {
    return lexer.hasFreeText();
  }

  public int size() {
    return tokens.size();
  }

  /** The token at {@code index}, or {@link Token#END} outside the text. */
  public Token get(int index) {
    return index >= 0 && index < tokens.size() ? tokens.get(index) : Token.END;
  }
}
