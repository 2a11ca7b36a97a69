package io.rockpool.differential;

import io.rockpool.testkit.Tenant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * Compares a borrower's answers with those of the bare driver. One thread prepares it while no
 * borrower runs, and any thread may then call {@link #check}.
 */
final class Judge {
  private static final Pattern OWNER = Pattern.compile("(schema|rows):[abc]");

  /** Serializable borrowers that update one row at the same time get this on any connection. */
  private static final String LOST_A_RACE = Script.FAILED + "40001";

  record Borrow(Target target, Script script) {
    @Override
    public String toString() {
      return target
          + " "
          + (script.equals(Scripts.GLANCE)
              ? "GLANCE"
              : script.equals(Scripts.INSPECTION) ? "INSPECTION" : script);
    }
  }

  private final Tenant login;

  /** What fresh connections have answered since the last migration. */
  private final Map<Borrow, List<String>> fresh = new HashMap<>();

  private final AtomicInteger excusedFailures = new AtomicInteger();

  Judge(Tenant login) {
    this.login = login;
  }

  void prepare(Borrow borrow) throws Exception {
    if (!fresh.containsKey(borrow)) {
      fresh.put(borrow, borrow.script().runFresh(borrow.target().url(login)));
    }
  }

  /** Forgets the answers so far, and lets this many borrowers fail from now on. */
  void migrated(int failures) {
    fresh.clear();
    excusedFailures.set(failures);
  }

  void check(Borrow borrow, List<String> actual) {
    List<String> expected = fresh.get(borrow);
    for (int i = 0; i < expected.size(); i++) {
      String answer = actual.get(i);
      if (!answer.equals(expected.get(i))) {
        if (answer.equals(LOST_A_RACE)
            || (answer.startsWith(Script.FAILED) && excusedFailures.getAndDecrement() > 0)) {
          return;
        }
        throw failure(borrow, i, "expected " + expected.get(i) + "\n  but got  " + answer);
      }
      if (!Scripts.changesTenant(borrow.script()) && namesAnother(borrow.target(), answer)) {
        throw failure(borrow, i, "another tenant's answer: " + answer);
      }
    }
  }

  private static boolean namesAnother(Target target, String answer) {
    List<String> own = List.of("schema:" + target.schema(), "rows:" + target.rows());
    return !OWNER.matcher(answer).results().map(MatchResult::group).allMatch(own::contains);
  }

  private static AssertionError failure(Borrow borrow, int step, String difference) {
    List<Step> steps = borrow.script().steps();
    return new AssertionError(
        "Step %d: %s\n  %s\nof %s"
            .formatted(
                step + 1,
                step < steps.size() ? steps.get(step) : "ending the transaction",
                difference,
                borrow));
  }
}
