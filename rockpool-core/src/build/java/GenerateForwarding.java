import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.joining;

import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.TypeElement;
import javax.lang.model.util.ElementFilter;
import javax.lang.model.util.Elements;
import javax.tools.ToolProvider;

/**
 * Writes the classes in {@code io.rockpool.internal.jdbc} that forward JDBC calls to the driver.
 * Arguments: the Java release and the output directory.
 *
 * <p>The interfaces are read through the compiler at that release, not by reflection, so every JDK
 * gives the same output. A method counts as a call in flight unless {@link #WRAPPERS} names it as
 * local, so an oversight costs a few nanoseconds, never safety.
 */
public final class GenerateForwarding {
  /**
   * One generated class. Those named {@code Forwarding*} are completed by a hand-written subclass.
   *
   * @param local the methods that cannot reach the server or change the connection
   * @param decided the methods left abstract
   */
  private record Wrapper(String type, String name, String parent, String local, String decided) {}

  private static final String VALUE =
      "(Boolean|Byte|Short|Int|Long|Float|Double|BigDecimal|String|Bytes|Date|Time|Timestamp)";

  private static final List<Wrapper> WRAPPERS =
      List.of(
          new Wrapper(
              "Connection",
              "ForwardingConnection",
              "Guard",
              "getAutoCommit|isReadOnly|getHoldability",
              "close|isClosed|abort|isValid|setClientInfo"),
          new Wrapper(
              "Statement",
              "ForwardingStatement",
              "Dependent",
              "[gs]et(FetchSize|MaxRows|QueryTimeout)|get(Large)?UpdateCount|(get|clear)Warnings",
              ""),
          new Wrapper(
              "PreparedStatement",
              "BorrowedPreparedStatement",
              "BorrowedStatement",
              "set" + VALUE + "|clearParameters|addBatch",
              ""),
          new Wrapper(
              "CallableStatement",
              "BorrowedCallableStatement",
              "BorrowedPreparedStatement",
              "",
              ""),
          new Wrapper(
              "ResultSet",
              "ForwardingResultSet",
              "Dependent",
              "get" + VALUE + "|get(Ascii|Binary|Character)Stream|wasNull|findColumn|getMetaData",
              "getStatement"),
          new Wrapper("DatabaseMetaData", "BorrowedDatabaseMetaData", "Dependent", "", ""),
          new Wrapper(
              "ResultSetMetaData",
              "BorrowedResultSetMetaData",
              "Dependent",
              "getColumn(Count|Label|Name)",
              ""),
          new Wrapper("ParameterMetaData", "BorrowedParameterMetaData", "Dependent", "", ""),
          new Wrapper("Array", "ForwardingArray", "Dependent", "", "getBaseType(Name)?"),
          new Wrapper("Blob", "BorrowedBlob", "Dependent", "", ""),
          new Wrapper("Clob", "BorrowedClob", "Dependent", "", ""));

  /** What the tracker is told before a call, by {@code Interface.method(parameter types)}. */
  private static final List<Map.Entry<String, String>> NOTICES =
      List.of(
          Map.entry(
              "Connection.prepare.*|Statement.(execute\\w*|addBatch)\\(String.*",
              "connection().runs(string1);"),
          Map.entry("PreparedStatement.execute\\w*\\(\\)", "sendsHeldText();"),
          Map.entry("PreparedStatement.get\\w*MetaData\\(\\)", "refreshInferredTypes();"),
          Map.entry("\\w+Statement.setN?[BC]lob.*", "tracker().writes();"),
          Map.entry("Connection.setSchema.*", "tracker().setsSchema();"),
          Map.entry("Connection.createStatement\\(int,int.*", "tracker().opensResults(int2);"),
          Map.entry("Connection.prepare\\w+\\(String,int,int.*", "tracker().opensResults(int3);"),
          Map.entry("Connection.setAutoCommit.*", "tracker().autoCommitChanged();"),
          Map.entry(
              "Connection.(set(?!AutoCommit|Savepoint|Catalog|Sharding)|getTypeMap).*",
              "tracker().attributesChanged();"),
          Map.entry("ResultSet.(insert|update|delete)Row\\(\\)", "tracker().writes();"));

  /** The calls after which the tracker has work to do, since they run SQL or end a transaction. */
  private static final String EXECUTES = "execute\\w*|commit|rollback|setAutoCommit|setSchema";

  /** Results that lead back to the connection; {@code Guard} has a wrap method for each. */
  private static final String WRAPPED = "Statement|ResultSet|\\w+MetaData|Array|Blob|Clob|Object";

  /** Streams are in memory, except those of large objects. */
  private static final String STREAM = "InputStream|OutputStream|Reader|Writer";

  private static final Pattern QUALIFIED = Pattern.compile("\\bjava(?:\\.[a-z]+)+\\.([A-Z]\\w*)");

  private final Elements elements;
  private final Wrapper wrapper;
  private final Set<String> imports = new TreeSet<>();

  private GenerateForwarding(Elements elements, Wrapper wrapper) {
    this.elements = elements;
    this.wrapper = wrapper;
  }

  public static void main(String[] args) throws IOException {
    List<String> options = List.of("--release", args[0], "-proc:none");
    JavacTask javac =
        (JavacTask)
            ToolProvider.getSystemJavaCompiler().getTask(null, null, null, options, null, null);
    Path directory =
        Files.createDirectories(Path.of(args[1], "io", "rockpool", "internal", "jdbc"));
    for (Wrapper wrapper : WRAPPERS) {
      String source = new GenerateForwarding(javac.getElements(), wrapper).source();
      Path file = directory.resolve(wrapper.name() + ".java");
      // An untouched file keeps the build incremental.
      if (!Files.exists(file) || !Files.readString(file).equals(source)) {
        Files.writeString(file, source);
      }
    }
  }

  private String source() {
    TypeElement type = elements.getTypeElement("java.sql." + wrapper.type());
    String rawType = simple(type);
    String methods =
        methodsOf(type)
            .sorted(comparing(this::signature))
            .map(method -> "\n" + method(method).indent(2))
            .collect(joining());
    boolean root = wrapper.parent().equals("Guard");
    boolean inherits = wrapper.parent().startsWith("Borrowed");
    imports.add("org.jspecify.annotations.NullUnmarked");
    return """
        // Generated by GenerateForwarding.java. Edit that, not this.
        package io.rockpool.internal.jdbc;

        %1$s
        /** Forwards to the driver's {@link %2$s} for as long as the borrow lasts. */
        @NullUnmarked
        %3$sclass %4$s extends %5$s implements %2$s {
          private final %2$s raw;

          %4$s(%6$s, %2$s raw) {
            super(%7$s);
            this.raw = raw;
          }
        %8$s}
        """
        .formatted(
            imports.stream().map(name -> "import " + name + ";\n").collect(joining()),
            rawType,
            wrapper.name().startsWith("Forwarding") ? "abstract " : "",
            wrapper.name(),
            wrapper.parent(),
            root ? "Borrow borrow" : "BorrowedConnection connection",
            root ? "borrow" : inherits ? "connection, raw" : "connection",
            methods);
  }

  /** Default methods too: their bodies would otherwise run in place of the driver's. */
  private Stream<ExecutableElement> methodsOf(TypeElement type) {
    boolean unwraps =
        type.getInterfaces().stream().anyMatch(i -> i.toString().equals("java.sql.Wrapper"));
    return (unwraps
            ? Stream.of(type, elements.getTypeElement("java.sql.Wrapper"))
            : Stream.of(type))
        .flatMap(owner -> ElementFilter.methodsIn(owner.getEnclosedElements()).stream())
        .filter(m -> m.getModifiers().contains(Modifier.PUBLIC))
        .filter(m -> !m.getModifiers().contains(Modifier.STATIC));
  }

  private String method(ExecutableElement method) {
    String name = method.getSimpleName().toString();
    List<String> types = parameterTypes(method);
    List<String> parameters = new ArrayList<>();
    List<String> arguments = new ArrayList<>();
    for (String type : types) {
      String variable = variable(type, parameters.size() + 1);
      parameters.add(type + " " + variable);
      arguments.add(type.matches("Array|Object") ? "forDriver(" + variable + ")" : variable);
    }
    String returns = simple(method.getReturnType());
    String thrown = method.getThrownTypes().stream().map(this::simple).collect(joining(", "));
    String header =
        (method.getTypeParameters().isEmpty() ? "" : "<T> ")
            + "%s %s(%s)".formatted(returns, name, String.join(", ", parameters))
            + (thrown.isEmpty() ? "" : " throws " + thrown);
    String annotations = (elements.isDeprecated(method) ? "@Deprecated\n" : "") + "@Override\n";
    if (name.matches(wrapper.decided())) {
      return annotations + "public abstract " + header + ";";
    }
    String call = "raw.%s(%s)".formatted(name, String.join(", ", arguments));
    String forward = forward(call, returns, types);
    String body = thrown.isEmpty() ? forward : body(method, forward);
    return annotations + "public " + header + " {\n" + body.indent(2) + "}";
  }

  private String body(ExecutableElement method, String forward) {
    String name = method.getSimpleName().toString();
    return switch (name) {
      case "unwrap" -> "return expose(raw, type1);";
      case "getConnection" -> "check();\nreturn connection();";
      case "isClosed" -> "return borrow.isClosed() || raw.isClosed();";
      // The driver's URL is that of the login, which other targets may share.
      case "getURL" ->
          wrapper.type().equals("DatabaseMetaData")
              ? "check();\nreturn raw.getURL() + borrow.urlQuery();"
              : counted("enter();", forward, "exit();");
      case "execute", "executeQuery" ->
          counted(
              "enter();\nlong began = clock();",
              notices(method) + forward,
              "executeNanos = clock() - began;\n  exitAfterSql();");
      case "close", "free" ->
          counted("if (!borrow.tryEnter()) {\n  return;\n}", forward, "exit();");
      default ->
          name.matches(wrapper.local())
              ? "check();\n" + forward
              : counted(
                  "enter();",
                  notices(method) + forward,
                  name.matches(EXECUTES) ? "exitAfterSql();" : "exit();");
    };
  }

  private String forward(String call, String returns, List<String> types) {
    if (returns.equals("void")) {
      return call + ";";
    }
    if (returns.equals("T")) {
      return "return type%d.cast(wrapObject(%s));".formatted(types.size(), call);
    }
    if (returns.matches(STREAM) && wrapper.type().endsWith("lob")) {
      return "return new LobStreams(connection()).wrap%s(%s);".formatted(returns, call);
    }
    if (returns.matches("(Prepared|Callable)Statement")) {
      return "return wrap%s(%s, string1);".formatted(returns, call);
    }
    return returns.matches(WRAPPED)
        ? "return wrap%s(%s);".formatted(returns, call)
        : "return " + call + ";";
  }

  private String notices(ExecutableElement method) {
    String signature = wrapper.type() + "." + signature(method);
    return NOTICES.stream()
        .filter(notice -> signature.matches(notice.getKey()))
        .map(notice -> notice.getValue() + "\n")
        .collect(joining());
  }

  private static String counted(String entry, String statements, String exit) {
    return """
        %s
        try {
        %s} catch (Throwable e) {
          borrow.failed(e);
          throw e;
        } finally {
          %s
        }"""
        .formatted(entry, statements.indent(2), exit);
  }

  private String signature(ExecutableElement method) {
    return method.getSimpleName() + "(" + String.join(",", parameterTypes(method)) + ")";
  }

  private List<String> parameterTypes(ExecutableElement method) {
    return method.getParameters().stream().map(parameter -> simple(parameter.asType())).toList();
  }

  /** The platform's class files keep no parameter names, so a name is its type and position. */
  private static String variable(String type, int position) {
    String word = type.replaceAll("<.*", "").replace("[]", "s").toLowerCase(Locale.ROOT);
    return (word.equals("class") ? "type" : word) + position;
  }

  /** The type as written with simple names, which are imported. */
  private String simple(Object type) {
    return QUALIFIED
        .matcher(type.toString().replace(",", ", "))
        .replaceAll(
            name -> {
              if (!name.group().startsWith("java.lang.")) {
                imports.add(name.group());
              }
              return name.group(1);
            });
  }
}
