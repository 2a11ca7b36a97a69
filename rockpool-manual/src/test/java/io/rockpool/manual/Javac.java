package io.rockpool.manual;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;

/** The JDK's compiler, on the class path of the tests. */
final class Javac {
  private static final JavaCompiler COMPILER = ToolProvider.getSystemJavaCompiler();

  /** Shared, so that each jar is opened once. */
  private static final JavaFileManager FILES = COMPILER.getStandardFileManager(null, null, UTF_8);

  private final DiagnosticCollector<JavaFileObject> diagnostics = new DiagnosticCollector<>();
  private final JavacTask task;

  private Javac(String source, List<String> options) {
    var file =
        new SimpleJavaFileObject(URI.create("string:///Source.java"), JavaFileObject.Kind.SOURCE) {
          @Override
          public CharSequence getCharContent(boolean ignoreEncodingErrors) {
            return source;
          }
        };
    task = (JavacTask) COMPILER.getTask(null, FILES, diagnostics, options, null, List.of(file));
  }

  /** Empty if the source has a syntax error. */
  static Optional<CompilationUnitTree> parse(String source) {
    Javac javac = new Javac(source, List.of("-proc:none"));
    try {
      CompilationUnitTree unit = javac.task.parse().iterator().next();
      return javac.errors().isEmpty() ? Optional.of(unit) : Optional.empty();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Writes the classes to {@code output}, or returns the errors. */
  static List<Diagnostic<? extends JavaFileObject>> compile(String source, Path output) {
    Javac javac =
        new Javac(source, List.of("-proc:none", "-source", "17", "-d", output.toString()));
    javac.task.call();
    return javac.errors();
  }

  private List<Diagnostic<? extends JavaFileObject>> errors() {
    return diagnostics.getDiagnostics().stream()
        .filter(each -> each.getKind() == Diagnostic.Kind.ERROR)
        .toList();
  }
}
