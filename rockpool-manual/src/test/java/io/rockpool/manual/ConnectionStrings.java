package io.rockpool.manual;

import io.rockpool.ConnectionString;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.commonmark.node.Code;
import org.commonmark.node.FencedCodeBlock;
import org.commonmark.node.Heading;
import org.commonmark.node.Node;
import org.commonmark.node.Text;

/** Finds the connection strings and parameters that a page shows, and parses them. */
final class ConnectionStrings {
  private static final Pattern URL = Pattern.compile("(?:jdbc:)?postgres(?:ql)?://(?!,)[^\\s'\"]+");
  private static final Pattern KEYWORDS = Pattern.compile("(?m)(?:^|(?<=['\"]))host=[^'\"\\n]*");
  private static final Pattern PARAMETERS =
      Pattern.compile("[?&]?((?:\\w+=[^\\s']+)|(?:options=[^'].*))");

  /** A string with one of these is a template, which the reader's program fills in. */
  private static final Pattern HOLE = Pattern.compile("\\$\\{|%[sd]\\b|\\.\\.\\.");

  private ConnectionStrings() {}

  /** Returns the strings that do not parse, each with its page and line. */
  static List<String> refusedOn(Page page) {
    List<String> refused = new ArrayList<>();
    boolean showsMistakes = false;
    for (Node node : page.nodes(Node.class)) {
      if (node instanceof Heading heading) {
        showsMistakes =
            heading.getFirstChild() instanceof Text text && text.getLiteral().startsWith("Refused");
      }
      for (String string : showsMistakes ? List.<String>of() : in(node)) {
        try {
          ConnectionString.parse(string);
        } catch (SQLException e) {
          String reason = e.getMessage();
          // A lone name=value with a name far from any of ours is not about connection strings.
          boolean unrelated =
              string.startsWith("postgresql://lone/")
                  && reason.contains("a server setting goes in options");
          if (!unrelated && !reason.contains("parseTrusted")) {
            refused.add(page.place(node) + ": " + string + ": " + reason);
          }
        }
      }
    }
    return refused;
  }

  static List<String> in(Node node) {
    String code =
        node instanceof Code span
            ? span.getLiteral()
            : node instanceof FencedCodeBlock block ? block.getLiteral() : "";
    String joined = code.replaceAll("\"\\s*\\+\\s*\"", "");
    Matcher lone = PARAMETERS.matcher(code);
    Stream<String> strings =
        node instanceof Code && lone.matches()
            ? Stream.of("postgresql://lone/db?" + lone.group(1))
            : Stream.of(URL, KEYWORDS)
                .flatMap(each -> each.matcher(joined).results())
                .map(MatchResult::group);
    return strings.filter(string -> !HOLE.matcher(string).find()).toList();
  }
}
