package io.rockpool.manual;

import static java.util.stream.Collectors.joining;

import com.sun.source.tree.ClassTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A block of Java in the manual: classes, members or statements. It sees the fields of {@link
 * Scope} and the imports below, and can start with imports of its own.
 */
record Snippet(String page, String heading, int firstLine, String code) {
  private static final String IMPORTS =
      Stream.of(
              "java.io.*",
              "java.math.*",
              "java.nio.file.*",
              "java.sql.*",
              "java.time.*",
              "java.util.*",
              "java.util.concurrent.*",
              "java.util.function.*",
              "javax.sql.*",
              "io.rockpool.*",
              "io.rockpool.hibernate.*",
              "io.rockpool.micrometer.*",
              "io.rockpool.spring.*",
              "io.rockpool.tenant.*",
              "com.zaxxer.hikari.*",
              "io.micrometer.core.instrument.*",
              "org.flywaydb.core.Flyway",
              "org.hibernate.SessionFactory",
              "org.hibernate.jpa.HibernatePersistenceConfiguration",
              "org.postgresql.PGConnection",
              "org.springframework.context.annotation.*",
              "org.springframework.jdbc.core.simple.JdbcClient",
              "org.springframework.transaction.annotation.*",
              "org.springframework.web.bind.annotation.*")
          .map(name -> "import " + name + ";")
          .collect(joining());

  private static final Pattern IMPORT = Pattern.compile("(?m)^import [\\w .*]+;");
  private static final Pattern PACKAGE = Pattern.compile("(?m)^package [\\w.]+;");

  /** The errors, each with its page and line. */
  List<String> compile(Path output) {
    return Javac.compile(source(), output).stream()
        .map(e -> "%s:%d: %s".formatted(page, e.getLineNumber(), e.getMessage(Locale.ROOT)))
        .toList();
  }

  /** Runs the statements, and gives what they return. */
  Object run(Path output, Consumer<Scope> variables) throws Exception {
    List<String> errors = compile(output);
    if (!errors.isEmpty()) {
      throw new AssertionError(String.join("\n", errors));
    }
    try (var loader =
        new URLClassLoader(new URL[] {output.toUri().toURL()}, Scope.class.getClassLoader())) {
      Scope scope = (Scope) loader.loadClass("Source").getConstructor().newInstance();
      variables.accept(scope);
      return scope.run();
    }
  }

  @Override
  public String toString() {
    return page + ":" + firstLine;
  }

  /** All that is added before the code is on line 1, and the code is on its lines of the page. */
  private String source() {
    String imports = IMPORT.matcher(code).results().map(MatchResult::group).collect(joining());
    String body = PACKAGE.matcher(IMPORT.matcher(code).replaceAll("")).replaceAll("");
    String placed = "\n".repeat(firstLine - 1) + body;
    // Under "if (true)", the statements may end with a return of their own.
    String members =
        declaresMembers(body)
            ? placed
            : "public Object run() throws Exception { if (true) {" + placed + "} return null; }";
    return "%s%s public class Source extends %s {%s}"
        .formatted(IMPORTS, imports, Scope.class.getName(), members);
  }

  /** Plain variables parse as fields too, but only as statements may they throw. */
  private static boolean declaresMembers(String body) {
    return Javac.parse("class Source {" + body + "}").stream()
        .flatMap(unit -> ((ClassTree) unit.getTypeDecls().get(0)).getMembers().stream())
        .anyMatch(member -> !isPlainVariable(member));
  }

  private static boolean isPlainVariable(Tree member) {
    return member instanceof VariableTree variable
        && variable.getModifiers().toString().matches("(final)?\\s*");
  }
}
