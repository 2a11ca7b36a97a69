package io.rockpool.internal.sql;

import io.rockpool.internal.sql.Token.Kind;

/**
 * Splits SQL into tokens where the server would, in linear time and constant memory.
 *
 * <p>It reads any text to its end. Where server versions disagree about a text, or the driver
 * rewrites it on its way, the tokens are only a good guess and {@link #isCertain} turns false.
 */
public final class Lexer {
  private static final String SYMBOLS = "()[],;.:+-*/<>=~!@#%^&|`";
  private static final Token[] SYMBOL_TOKENS =
      SYMBOLS.chars().mapToObj(c -> symbol(Character.toString(c))).toArray(Token[]::new);
  private static final Token VALUE = new Token(Kind.VALUE, "");
  private static final Token PLACEHOLDER = new Token(Kind.VALUE, "?");

  private final String sql;
  private final boolean standardStrings;
  private Token token = Token.END;
  private boolean certain = true;
  private boolean freeText;
  private int start;
  private int at;

  /** {@code standardStrings} is the server's {@code standard_conforming_strings}. */
  public Lexer(String sql, boolean standardStrings) {
    this.sql = sql;
    this.standardStrings = standardStrings;
  }

  /**
   * Moves to the next token. At the end of the text it returns false, and is at {@link Token#END}.
   */
  public boolean next() {
    skipBlanks();
    start = at;
    boolean more = at < sql.length();
    token = more ? read(sql.charAt(at), peek(at + 1)) : Token.END;
    return more;
  }

  /**
   * Removes the empty statements around a text. The driver would count one as a statement of its
   * own if it holds a comment.
   */
  public static String trimStatements(String sql, boolean standardStrings) {
    Lexer lexer = new Lexer(sql, standardStrings);
    int from = 0;
    int to = sql.length();
    boolean begun = false;
    while (lexer.next()) {
      if (!lexer.is(";")) {
        begun = true;
        to = sql.length();
      } else if (begun) {
        to = Math.min(to, lexer.start());
      } else {
        from = lexer.end();
      }
    }
    return lexer.isCertain() ? sql.substring(from, to) : sql;
  }

  public Token token() {
    return token;
  }

  /** Where the current token starts in the text. */
  public int start() {
    return start;
  }

  /** Where the current token ends, exclusive. */
  public int end() {
    return at;
  }

  /** True if the current token is this keyword, in lower case, or this symbol. */
  public boolean is(String keywordOrSymbol) {
    return token.is(keywordOrSymbol);
  }

  /** Whether the server is sure to read the text so far as these tokens. */
  public boolean isCertain() {
    return certain;
  }

  /** Whether the text so far may have a string or a comment, which is where a secret would be. */
  public boolean hasFreeText() {
    return freeText || !certain;
  }

  private Token read(char c, char following) {
    if ((c == 'e' || c == 'E') && following == '\'') {
      at++;
      return string(quoted('\'', true));
    } else if (isLetter(c)) {
      // Unicode escapes can spell any name.
      certain &= !sql.regionMatches(true, at, "u&\"", 0, 3);
      return word();
    } else if (isDigit(c) || (c == '.' && isDigit(following))) {
      return value(VALUE, afterNumber());
    }
    return switch (c) {
      case '\'' -> string(quoted('\'', !standardStrings));
      case '"' -> new Token(Kind.NAME, quoted('"', false));
      case '$' -> isDigit(following) ? value(VALUE, afterDigits(at + 1)) : dollarString();
      case '?' -> following == '?' ? pair("?") : value(PLACEHOLDER, afterDigits(at + 1));
      case ':' -> following == ':' ? pair("::") : symbol(c);
      default -> symbol(c);
    };
  }

  /** Any other character makes the text uncertain, among them the braces of JDBC escapes. */
  private Token symbol(char c) {
    at++;
    int index = SYMBOLS.indexOf(c);
    certain &= index >= 0;
    return index >= 0 ? SYMBOL_TOKENS[index] : symbol(Character.toString(c));
  }

  private static Token symbol(String text) {
    return new Token(Kind.SYMBOL, text);
  }

  private Token pair(String meaning) {
    at += 2;
    return symbol(meaning);
  }

  private Token word() {
    StringBuilder folded = new StringBuilder();
    for (char c = peek(at); isLetter(c) || isDigit(c) || c == '$'; c = peek(++at)) {
      // The server folds ASCII only.
      folded.append(c >= 'A' && c <= 'Z' ? (char) (c + ('a' - 'A')) : c);
    }
    return new Token(token.is(".") ? Kind.NAME : Kind.WORD, folded.toString());
  }

  /**
   * A string that follows another is uncertain. One on the next line continues the first and
   * inherits its escapes, and the driver sees no dollar quote start right behind the end of one.
   */
  private Token string(String content) {
    freeText = true;
    certain &= token.kind() != Kind.STRING;
    return new Token(Kind.STRING, content);
  }

  private String quoted(char quote, boolean backslashEscapes) {
    for (int i = at + 1; i < sql.length(); i++) {
      char c = sql.charAt(i);
      if (c == quote && peek(i + 1) != quote) {
        return take(at + 1, i, i + 1);
      } else if (c == quote || (c == '\\' && backslashEscapes)) {
        i++;
      }
    }
    return unterminated();
  }

  private Token dollarString() {
    int tagEnd = at + 1;
    while (isLetter(peek(tagEnd)) || isDigit(peek(tagEnd))) {
      tagEnd++;
    }
    if (peek(tagEnd) != '$') {
      return symbol('$');
    }
    int tagLength = tagEnd + 1 - at;
    // This stays linear: a comparison ends by the next dollar sign, since a tag has none inside.
    for (int i = sql.indexOf('$', tagEnd + 1); i >= 0; i = sql.indexOf('$', i + 1)) {
      if (sql.regionMatches(i, sql, at, tagLength)) {
        return string(take(tagEnd + 1, i, i + tagLength));
      }
    }
    return string(unterminated());
  }

  private String take(int from, int to, int next) {
    at = next;
    return sql.substring(from, to);
  }

  private String unterminated() {
    certain = false;
    return take(at, at, sql.length());
  }

  private int afterNumber() {
    int end = afterDigits(at);
    if (peek(end) == '.') {
      end = afterDigits(end + 1);
    }
    if (peek(end) == 'e' || peek(end) == 'E') {
      int exponent = peek(end + 1) == '+' || peek(end + 1) == '-' ? end + 2 : end + 1;
      end = isDigit(peek(exponent)) ? afterDigits(exponent) : end;
    }
    return end;
  }

  /** What letters directly after a number mean has changed between server versions. */
  private Token value(Token value, int end) {
    at = end;
    certain &= !isLetter(peek(end)) && peek(end) != '$';
    return value;
  }

  private void skipBlanks() {
    while (true) {
      char c = peek(at);
      if (c == ' ' || (c >= '\t' && c <= '\r')) {
        certain &= c != 0x0b; // A vertical tab is a blank from PostgreSQL 16 on.
        at++;
      } else if (c == '-' && peek(at + 1) == '-') {
        freeText = true;
        while (at < sql.length() && peek(at) != '\n' && peek(at) != '\r') {
          at++;
        }
      } else if (c == '/' && peek(at + 1) == '*') {
        skipBlockComment();
      } else {
        return;
      }
    }
  }

  private void skipBlockComment() {
    freeText = true;
    // The driver takes "/*/" for a whole comment, and the server does not.
    certain &= peek(at + 2) != '/';
    int depth = 0;
    do {
      int change = sql.startsWith("/*", at) ? 1 : sql.startsWith("*/", at) ? -1 : 0;
      depth += change;
      at += change == 0 ? 1 : 2;
    } while (depth > 0 && at < sql.length());
    certain &= depth == 0;
  }

  private int afterDigits(int from) {
    int end = from;
    while (isDigit(peek(end))) {
      end++;
    }
    return end;
  }

  private char peek(int index) {
    return index < sql.length() ? sql.charAt(index) : '\0';
  }

  /** Surrogates are left out, because a lone one reaches the server as a question mark. */
  private static boolean isLetter(char c) {
    return (c >= 'a' && c <= 'z')
        || (c >= 'A' && c <= 'Z')
        || c == '_'
        || (c >= 0x80 && !Character.isSurrogate(c));
  }

  private static boolean isDigit(char c) {
    return c >= '0' && c <= '9';
  }
}
