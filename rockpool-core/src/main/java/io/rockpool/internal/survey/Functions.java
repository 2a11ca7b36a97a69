package io.rockpool.internal.survey;

import io.rockpool.internal.sql.QueryScan;
import io.rockpool.internal.sql.Tokens;
import io.rockpool.internal.sql.Vocabulary;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Judges a database's functions by their bodies. The scanner finds only a plain read, or else a
 * function is in doubt. Calls go by name alone, so one overload or one schema speaks for all.
 */
final class Functions {
  /** More would not fit into an answer. */
  static final int MOST = 4000;

  /** PL/pgSQL's words that a parenthesis may follow, without being a call. */
  private static final Set<String> NOT_CALLS =
      Vocabulary.of("assert elseif elsif if is next perform query return reverse while");

  static final Set<String> READS_SESSION =
      Vocabulary.of(
          """
          current_role current_schema current_schemas current_setting current_user
          has_column_privilege has_database_privilege has_schema_privilege has_table_privilege
          pg_has_role show show_config_by_name show_config_by_name_missing_ok to_regclass to_regtype user""");

  private record Function(
      String name,
      String shown,
      boolean reached,
      boolean immutable,
      boolean inDomain,
      boolean inDoubt,
      boolean readsSession,
      Set<String> calls) {}

  private final List<Function> all = new ArrayList<>();
  private final Map<String, List<Function>> callers = new HashMap<>();

  /** Takes the answer to the survey's question "functions". */
  Functions(List<List<String>> rows) {
    rows.stream().map(Functions::read).forEach(all::add);
    for (Function function : all) {
      function.calls.forEach(
          name -> callers.computeIfAbsent(name, first -> new ArrayList<>()).add(function));
    }
  }

  private static Function read(List<String> row) {
    String name = row.get(0);
    // A call of this name looks harmless to the classifier, and may yet find this overload.
    boolean namesake = Vocabulary.HARMLESS_FUNCTIONS.contains(name);
    boolean reached = row.get(3).equals("t") || namesake;
    if (row.get(2).equals("t")) {
      boolean inDoubt = row.get(1).equals("v") && !namesake;
      return new Function(name, row.get(4), reached, false, false, inDoubt, false, Set.of());
    }
    Tokens body = new Tokens(row.get(5));
    QueryScan scan = new QueryScan(body, 0, body.size());
    Set<String> calls = new HashSet<>(scan.calls);
    calls.removeAll(NOT_CALLS);
    Predicate<Set<String>> mentions =
        words ->
            IntStream.range(0, body.size())
                .anyMatch(i -> body.get(i).isName() && words.contains(body.get(i).text()));
    return new Function(
        name,
        row.get(4),
        reached,
        row.get(1).equals("i"),
        row.get(6).equals("t"),
        body.size() == 0 || !body.areCertain() || mentions.test(Set.of("execute")),
        !scan.tables.isEmpty() || mentions.test(READS_SESSION),
        calls);
  }

  /** Adds what it finds, and returns the names under which every function only reads. */
  Set<String> judge(Map<Finding, String> found) {
    Set<String> known = new HashSet<>(all.stream().map(Function::name).toList());
    Set<Function> stateful = withCallers(each -> each.inDoubt || !known.containsAll(each.calls));
    Set<Function> varying = withCallers(each -> each.readsSession || stateful.contains(each));
    for (Function function : all) {
      if (function.reached && stateful.contains(function)) {
        found.putIfAbsent(Finding.STATEFUL_READ, "what calls " + function.shown);
      }
      if (function.immutable && varying.contains(function)) {
        found.putIfAbsent(Finding.FALSELY_IMMUTABLE, function.shown);
        if (function.inDomain) {
          found.putIfAbsent(Finding.FOLDED_DOMAIN, function.shown);
        }
      }
    }
    if (all.size() == MOST) {
      found.putIfAbsent(Finding.STATEFUL_READ, "one of more functions than can be checked");
      found.putIfAbsent(Finding.FALSELY_IMMUTABLE, "one of more functions than can be checked");
      return Set.of();
    }
    stateful.forEach(function -> known.remove(function.name));
    return known;
  }

  private Set<Function> withCallers(Predicate<Function> test) {
    Set<Function> reached = new HashSet<>(all.stream().filter(test).toList());
    Set<String> names = new HashSet<>();
    for (Deque<Function> todo = new ArrayDeque<>(reached); !todo.isEmpty(); ) {
      String name = todo.pop().name;
      if (names.add(name)) {
        callers.getOrDefault(name, List.of()).stream().filter(reached::add).forEach(todo::push);
      }
    }
    return reached;
  }
}
