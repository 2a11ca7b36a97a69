package io.rockpool.postgres;

import io.rockpool.postgres.Token.Kind;
import java.util.ArrayList;
import java.util.List;

/**
 * Splits SQL where a server with {@code standard_conforming_strings} on would, in linear time. It
 * gives up wherever server versions disagree, or the driver rewrites the text on its way.
 */
final class Lexer {
  private static final String SYMBOLS = "()[],;.:+-*/<>=~!@#%^&|`";
  private static final Token[] SYMBOL_TOKENS =
      SYMBOLS.chars().mapToObj(c -> symbol(Character.toString(c))).toArray(Token[]::new);
  private static final Token CAST = symbol("::");
  private static final Token QUESTION_MARK = symbol("?");
  private static final Token VALUE = new Token(Kind.VALUE, "");

  private final String sql;
  private final List<Token> tokens = new ArrayList<>();
  private final boolean understood;
  private boolean freeText;
  private int at;

  Lexer(String sql) {
    this.sql = sql;
    boolean fine = true;
    while (fine && at < sql.length()) {
      fine = next();
    }
    understood = fine;
  }

  /** False if the tokens say nothing reliable about the text. */
  boolean understood() {
    return understood;
  }

  /** Whether the text may have a string or a comment, which is where a secret would be. */
  boolean hasFreeText() {
    return freeText || !understood;
  }

  int size() {
    return tokens.size();
  }

  /** The token at {@code index}, or {@link Token#END} outside the text. */
  Token get(int index) {
    return index >= 0 && index < tokens.size() ? tokens.get(index) : Token.END;
  }

  private boolean next() {
    char c = sql.charAt(at);
    char following = peek(at + 1);
    if (c == ' ' || c == '\n' || c == '\t' || c == '\r' || c == '\f') {
      at++;
      return true;
    } else if ((c == 'e' || c == 'E') && following == '\'') {
      at++;
      return string(true);
    } else if ((c == 'u' || c == 'U') && following == '&' && peek(at + 2) == '"') {
      return false; // Unicode escapes can spell any name.
    } else if (isLetter(c)) {
      return word();
    } else if (isDigit(c) || (c == '.' && isDigit(following))) {
      return number();
    }
    return switch (c) {
      case '\'' -> string(false);
      case '"' -> quotedName();
      case '$' -> isDigit(following) ? parameter() : dollarString();
      case '?' -> following == '?' ? add(QUESTION_MARK, at + 2) : parameter();
      case '-' -> following == '-' ? lineComment() : symbol(c);
      case '/' -> following == '*' ? blockComment() : symbol(c);
      case ':' -> following == ':' ? add(CAST, at + 2) : symbol(c);
      default -> symbol(c);
    };
  }

  /** Gives up on all other characters, among them the braces of JDBC escapes. */
  private boolean symbol(char c) {
    int index = SYMBOLS.indexOf(c);
    return index >= 0 && add(SYMBOL_TOKENS[index], at + 1);
  }

  private static Token symbol(String text) {
    return new Token(Kind.SYMBOL, text);
  }

  private boolean word() {
    int end = at;
    while (isLetter(peek(end)) || isDigit(peek(end)) || peek(end) == '$') {
      end++;
    }
    // The server folds ASCII only.
    char[] folded = new char[end - at];
    for (int i = 0; i < folded.length; i++) {
      char c = sql.charAt(at + i);
      folded[i] = c >= 'A' && c <= 'Z' ? (char) (c + ('a' - 'A')) : c;
    }
    return add(new Token(last().is(".") ? Kind.NAME : Kind.WORD, new String(folded)), end);
  }

  private boolean quotedName() {
    int close = closingQuote('"', false);
    return close >= 0 && add(new Token(Kind.NAME, sql.substring(at + 1, close)), close + 1);
  }

  private boolean string(boolean backslashEscapes) {
    freeText = true;
    int close = closingQuote('\'', backslashEscapes);
    return close >= 0 && addString(sql.substring(at + 1, close), close + 1);
  }

  /**
   * Gives up on a string that follows another. One on the next line continues it and inherits its
   * escapes, and the driver sees no dollar quote start right behind the end of one.
   */
  private boolean addString(String text, int end) {
    return last().kind() != Kind.STRING && add(new Token(Kind.STRING, text), end);
  }

  private int closingQuote(char quote, boolean backslashEscapes) {
    for (int i = at + 1; i < sql.length(); i++) {
      char c = sql.charAt(i);
      if (c == quote && peek(i + 1) != quote) {
        return i;
      } else if (c == quote || (c == '\\' && backslashEscapes)) {
        i++;
      }
    }
    return -1;
  }

  private boolean dollarString() {
    freeText = true;
    int tagEnd = at + 1;
    while (isLetter(peek(tagEnd)) || isDigit(peek(tagEnd))) {
      tagEnd++;
    }
    if (peek(tagEnd) != '$') {
      return false;
    }
    int tagLength = tagEnd + 1 - at;
    // A comparison ends by the next dollar sign, since a tag has none inside.
    for (int i = sql.indexOf('$', tagEnd + 1); i >= 0; i = sql.indexOf('$', i + 1)) {
      if (sql.regionMatches(i, sql, at, tagLength)) {
        return addString(sql.substring(tagEnd + 1, i), i + tagLength);
      }
    }
    return false;
  }

  private boolean number() {
    int end = afterDigits(at);
    if (peek(end) == '.') {
      end = afterDigits(end + 1);
    }
    if (peek(end) == 'e' || peek(end) == 'E') {
      int exponent = peek(end + 1) == '+' || peek(end + 1) == '-' ? end + 2 : end + 1;
      end = isDigit(peek(exponent)) ? afterDigits(exponent) : end;
    }
    return value(end);
  }

  private boolean parameter() {
    return value(afterDigits(at + 1));
  }

  /** What letters directly after a number mean has changed between server versions. */
  private boolean value(int end) {
    return !isLetter(peek(end)) && peek(end) != '$' && add(VALUE, end);
  }

  private boolean lineComment() {
    freeText = true;
    while (at < sql.length() && peek(at) != '\n' && peek(at) != '\r') {
      at++;
    }
    return true;
  }

  private boolean blockComment() {
    freeText = true;
    if (peek(at + 2) == '/') {
      return false; // The driver takes this for a whole comment, and the server does not.
    }
    int depth = 0;
    do {
      if (sql.startsWith("/*", at)) {
        depth++;
        at++;
      } else if (sql.startsWith("*/", at)) {
        depth--;
        at++;
      }
      at++;
    } while (depth > 0 && at < sql.length());
    return depth == 0;
  }

  private boolean add(Token token, int end) {
    at = end;
    return tokens.add(token);
  }

  private Token last() {
    return get(tokens.size() - 1);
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
