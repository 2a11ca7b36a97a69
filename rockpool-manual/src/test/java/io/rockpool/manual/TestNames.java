package io.rockpool.manual;

import com.sun.source.tree.MethodTree;
import com.sun.source.util.TreeScanner;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.commonmark.node.Code;

/** The tests of the repository, as pages name them: {@code SomeTest} or {@code SomeTest.method}. */
final class TestNames {
  private static final Pattern NAME = Pattern.compile("[A-Z]\\w*Tests?(\\.\\w+)?");
  private static final Pattern RUNS = Pattern.compile("\\w*Test|TestFactory|TestTemplate");

  private final Set<String> names = new HashSet<>();

  TestNames() throws IOException {
    try (Stream<Path> files = Files.walk(Page.ROOT)) {
      for (Path file : files.filter(TestNames::isTestSource).toList()) {
        add(file.getFileName().toString().replace(".java", ""), Files.readString(file));
      }
    }
  }

  static List<Code> on(Page page) {
    return page.nodes(Code.class).stream()
        .filter(code -> NAME.matcher(code.getLiteral()).matches())
        .toList();
  }

  List<String> missingFrom(Page page) {
    return on(page).stream()
        .filter(code -> !names.contains(code.getLiteral()))
        .map(code -> page.place(code) + ": no test " + code.getLiteral())
        .toList();
  }

  private void add(String type, String source) {
    names.add(type);
    new TreeScanner<Void, Void>() {
      @Override
      public Void visitMethod(MethodTree method, Void unused) {
        if (method.getModifiers().getAnnotations().stream()
            .anyMatch(each -> RUNS.matcher(each.getAnnotationType().toString()).matches())) {
          names.add(type + "." + method.getName());
        }
        return null;
      }
    }.scan(Javac.parse(source).orElseThrow(), null);
  }

  private static boolean isTestSource(Path file) {
    return file.getFileSystem().getPathMatcher("glob:**/src/test/java/**Test.java").matches(file);
  }
}
