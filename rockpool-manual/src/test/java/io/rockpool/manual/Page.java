package io.rockpool.manual;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.commonmark.node.FencedCodeBlock;
import org.commonmark.node.Heading;
import org.commonmark.node.Image;
import org.commonmark.node.Link;
import org.commonmark.node.Node;
import org.commonmark.parser.IncludeSourceSpans;
import org.commonmark.parser.Parser;
import org.commonmark.renderer.text.TextContentRenderer;

/** One Markdown page. */
record Page(Path file, Node document) {
  static final Path ROOT = Path.of("..").toAbsolutePath().normalize();

  private static final Parser MARKDOWN =
      Parser.builder().includeSourceSpans(IncludeSourceSpans.BLOCKS_AND_INLINES).build();

  /** The pages at the top of the repository and under {@code docs}. */
  static List<Page> all() throws IOException {
    try (Stream<Path> top = Files.list(ROOT);
        Stream<Path> docs = Files.walk(ROOT.resolve("docs"))) {
      return Stream.concat(top, docs)
          .filter(file -> file.toString().endsWith(".md"))
          .sorted()
          .map(Page::read)
          .toList();
    }
  }

  static Page read(Path file) {
    try {
      return of(file, Files.readString(file));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static Page of(Path file, String markdown) {
    return new Page(file, MARKDOWN.parse(markdown));
  }

  <T extends Node> List<T> nodes(Class<T> type) {
    return descend(document).filter(type::isInstance).map(type::cast).toList();
  }

  List<Snippet> snippets() {
    List<Snippet> snippets = new ArrayList<>();
    String heading = "";
    for (Node node : nodes(Node.class)) {
      if (node instanceof Heading) {
        heading = text(node);
      } else if (node instanceof FencedCodeBlock block && block.getInfo().matches("java\\b.*")) {
        snippets.add(new Snippet(toString(), heading, line(node) + 1, block.getLiteral()));
      }
    }
    return snippets;
  }

  /** The relative links and images that lead to no file, or to no heading. */
  List<String> brokenLinks() {
    List<String> broken = new ArrayList<>();
    for (Node node : nodes(Node.class)) {
      String destination =
          node instanceof Link link
              ? link.getDestination()
              : node instanceof Image image ? image.getDestination() : null;
      if (destination != null && !destination.matches("[a-z]+:.*") && !reaches(destination)) {
        broken.add(place(node) + ": nothing at " + destination);
      }
    }
    return broken;
  }

  String place(Node node) {
    return this + ":" + line(node);
  }

  @Override
  public String toString() {
    return ROOT.relativize(file).toString();
  }

  private boolean reaches(String destination) {
    String[] parts = destination.split("#", 2);
    Path target = file.resolveSibling(parts[0]).normalize();
    if (!target.startsWith(ROOT) || !Files.exists(target)) {
      return false;
    }
    if (parts.length == 1) {
      return true;
    }
    if (parts[0].isEmpty()) {
      return anchors().contains(parts[1]);
    }
    return !parts[0].endsWith(".md") || read(target).anchors().contains(parts[1]);
  }

  /** As code hosts derive them from headings. */
  private List<String> anchors() {
    Map<String, Integer> seen = new HashMap<>();
    List<String> anchors = new ArrayList<>();
    for (Heading heading : nodes(Heading.class)) {
      String slug =
          text(heading).toLowerCase(Locale.ROOT).replaceAll("(?U)[^\\w -]", "").replace(' ', '-');
      int earlier = seen.merge(slug, 1, Integer::sum) - 1;
      anchors.add(earlier == 0 ? slug : slug + "-" + earlier);
    }
    return anchors;
  }

  private static String text(Node node) {
    return TextContentRenderer.builder().build().render(node).strip();
  }

  private static int line(Node node) {
    return node.getSourceSpans().get(0).getLineIndex() + 1;
  }

  private static Stream<Node> descend(Node node) {
    Stream<Node> children = Stream.iterate(node.getFirstChild(), n -> n != null, Node::getNext);
    return Stream.concat(Stream.of(node), children.flatMap(Page::descend));
  }
}
