package io.rockpool.tenant;

import io.rockpool.tenant.IsolationCheck.Finding;
import io.rockpool.tenant.IsolationCheck.Kind;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Finds the {@code IMMUTABLE} functions whose result depends on the tenant: those that read a
 * setting, the role or a table, themselves or through others. It goes by the words of each
 * definition, and takes a call to mean any function of that name.
 */
final class IsolationFunctions {
  /** A literal is matched too, so that a dash in it starts no comment. */
  private static final Pattern LITERAL_OR_COMMENT =
      Pattern.compile("('[^']*+')|--[^\\n]*+|/\\*.*?\\*/", Pattern.DOTALL);

  /** The last two are what {@code current_setting} is called under {@code language internal}. */
  private static final Pattern SESSION =
      Pattern.compile(
          "\\b(current_setting|current_user|current_role|session_user|current_schemas?|pg_settings"
              + "|show_config_by_name|show_config_by_name_missing_ok)\\b");

  private static final Pattern TABLE =
      Pattern.compile(
          "\\b(?:from|join)[\\s(]++(?:only\\s++)?(?:[\\w\"]++\\.)?\"?(\\w++)",
          Pattern.UNICODE_CHARACTER_CLASS);
  private static final Pattern CALL =
      Pattern.compile("\\b(\\w++)\"?\\s*+\\(", Pattern.UNICODE_CHARACTER_CLASS);

  private static final class Function {
    final String name;
    final String object;
    final boolean immutable;

    /** What makes it depend on the tenant, or empty if nothing is known to. */
    String reason = "";

    Function(String name, String object, boolean immutable) {
      this.name = name;
      this.object = object;
      this.immutable = immutable;
    }
  }

  private final Set<String> tables = new HashSet<>();
  private final List<Function> functions = new ArrayList<>();
  private final Map<String, List<Function>> callers = new HashMap<>();
  private final Deque<Function> newlyDependent = new ArrayDeque<>();

  private IsolationFunctions() {}

  static IsolationFunctions read(Statement statement) throws SQLException {
    IsolationFunctions all = new IsolationFunctions();
    try (ResultSet rows = statement.executeQuery(IsolationQueries.RELATION_NAMES)) {
      while (rows.next()) {
        all.tables.add(rows.getString(1));
      }
    }
    try (ResultSet rows = statement.executeQuery(IsolationQueries.FUNCTIONS)) {
      while (rows.next()) {
        Function function = new Function(rows.getString(1), rows.getString(2), rows.getBoolean(3));
        all.scan(function, rows.getString(4));
      }
    }
    all.spreadToCallers();
    return all;
  }

  /** Gives each with its bare name. */
  void forEachFalselyImmutable(BiConsumer<String, Finding> action) {
    for (Function function : functions) {
      if (function.immutable && !function.reason.isEmpty()) {
        String problem =
            "It is IMMUTABLE but %s, so a prepared statement can keep another tenant's result."
                .formatted(function.reason);
        String fix = "Run: alter function " + function.object + " stable";
        action.accept(
            function.name, new Finding(Kind.FALSELY_IMMUTABLE, function.object, problem, fix));
      }
    }
  }

  private void scan(Function function, String definition) {
    functions.add(function);
    // The first line has the function's own name, which would look like a call of its namesakes.
    String body = definition.substring(definition.indexOf('\n')).toLowerCase(Locale.ROOT);
    String code = LITERAL_OR_COMMENT.matcher(body).replaceAll(" $1");
    Matcher session = SESSION.matcher(code);
    if (session.find()) {
      markDependent(function, "uses " + session.group());
    }
    TABLE
        .matcher(code)
        .results()
        .map(match -> match.group(1))
        .filter(tables::contains)
        .forEach(table -> markDependent(function, "reads " + table));
    CALL.matcher(code)
        .results()
        .forEach(
            call ->
                callers.computeIfAbsent(call.group(1), name -> new ArrayList<>()).add(function));
  }

  private void spreadToCallers() {
    for (Function called; (called = newlyDependent.poll()) != null; ) {
      List<Function> affected = callers.remove(called.name.toLowerCase(Locale.ROOT));
      for (Function caller : affected == null ? List.<Function>of() : affected) {
        markDependent(caller, "calls " + called.object + ", which depends on the tenant");
      }
    }
  }

  private void markDependent(Function function, String reason) {
    if (function.reason.isEmpty()) {
      function.reason = reason;
      newlyDependent.add(function);
    }
  }
}
