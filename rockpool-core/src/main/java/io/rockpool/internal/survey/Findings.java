package io.rockpool.internal.survey;

import static java.util.Objects.requireNonNull;

import io.rockpool.internal.target.Text;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What one {@link Survey} has found. Without its details, each of them takes the safe answer. */
public final class Findings {
  /**
   * The answers to the costly questions.
   *
   * @param fingerprint changes with anything in the catalog that they depend on
   * @param hideable the later schemas of paths, and whether each has a table to hide
   * @param planGuard null if there are too many functions to check
   * @param newNames the guard against new tables and types, or null if their OIDs may be low ones
   * @param typeCheck fails if a function that the {@code nameGuard} covers has a foreign type
   * @param domainCheck fails if a domain may have come to keep a falsely IMMUTABLE result
   * @param partitions how many tables a name stands for, by its hash code
   */
  record Details(
      String fingerprint,
      Map<Finding, String> found,
      Set<String> plainFunctions,
      Map<String, Boolean> hideable,
      @Nullable String planGuard,
      String nameGuard,
      @Nullable String newNames,
      String typeCheck,
      String domainCheck,
      Map<Integer, Integer> partitions) {}

  public static final Findings NONE = new Findings(Map.of(), List.of(), null, 0);

  /** Each with the name of an object that has caused it. */
  final Map<Finding, String> found = new EnumMap<>(Finding.class);

  final @Nullable Details details;

  /** The version of the database's {@link Changes} when the survey began. */
  final long version;

  private final List<String> disconnects;
  private volatile boolean distrusted;

  Findings(
      Map<Finding, String> basics,
      List<String> disconnects,
      @Nullable Details details,
      long version) {
    found.putAll(basics);
    if (details != null) {
      found.putAll(details.found);
    }
    this.disconnects = disconnects;
    this.details = details;
    this.version = version;
  }

  /** Whether the costly questions have been answered. */
  public boolean areThorough() {
    return details != null;
  }

  /** What the log says about a finding. */
  public String explain(Finding finding) {
    return finding.message.formatted(Text.printable(found.getOrDefault(finding, "")));
  }

  public boolean has(Finding finding) {
    return found.containsKey(finding);
  }

  /** The statements that close a session's connections to other servers. */
  public List<String> disconnects() {
    return disconnects;
  }

  /** Notes that the catalog is no longer as it was surveyed. */
  public void distrust() {
    distrusted = true;
  }

  boolean isDistrusted() {
    return distrusted;
  }

  /** Whether a session that has been used under the others needs no reset for these. */
  public boolean agreeWith(Findings others) {
    return found.keySet().equals(others.found.keySet()) && Objects.equals(details, others.details);
  }

  /** Whether a session that has been used under the others may hold a function's statements. */
  public boolean revealStatements(Findings others) {
    return has(Finding.PREPARES) && others.areThorough() && !others.has(Finding.PREPARES);
  }

  /** Whether a plain read can neither set state nor do anything that others wait for. */
  public boolean readsArePlain(long currentVersion) {
    return details != null
        && version == currentVersion
        && !distrusted
        && !has(Finding.STATEFUL_READ)
        && !has(Finding.LINKS);
  }

  /** Whether all functions of these names only read. */
  public boolean arePlain(Set<String> functions) {
    return details != null && details.plainFunctions.containsAll(functions);
  }

  /** Whether a plan may differ from the one that a new connection would make. */
  public boolean plansGoStale(List<String> laterSchemas) {
    return details == null
        || has(Finding.FROZEN_TIME)
        || (details.newNames == null && !laterSchemas.isEmpty())
        || !details.hideable.keySet().containsAll(laterSchemas);
  }

  /** Whether a tenant's table could take the place of one in these schemas by a mere renaming. */
  public boolean haveHideable(List<String> laterSchemas) {
    for (String later : laterSchemas) {
      if (details != null && details.hideable.getOrDefault(later, true)) {
        return true;
      }
    }
    return false;
  }

  /** Whether only a new login gives a session what a reset is meant to. */
  public boolean forbidReset() {
    return has(Finding.LOGIN_TRIGGER) || has(Finding.NO_RESET);
  }

  /** Returns the finding that keeps targets from sharing a backend, if there is one. */
  public @Nullable Finding againstSharing(boolean amongSchemas) {
    for (Finding finding :
        List.of(
            Finding.LOGIN_TRIGGER,
            Finding.NO_RESET,
            Finding.NO_SET_CONFIG,
            Finding.FOLDED_DOMAIN)) {
      if (has(finding)) {
        return finding;
      }
    }
    if (details == null) {
      return Finding.UNANSWERED;
    }
    return amongSchemas && has(Finding.FOREIGN_TYPE) ? Finding.FOREIGN_TYPE : null;
  }

  /** Whether the guard against new names can be relied on. If not, plans must be dropped. */
  public boolean guardsNames() {
    return details != null && !distrusted;
  }

  /** The same for the guard against plans that hold a setting's value. */
  public boolean guardsPlans() {
    return guardsNames()
        && requireNonNull(details).planGuard != null
        && !has(Finding.FALSELY_IMMUTABLE);
  }

  /** Expressions that fail if a function has changed. */
  public List<String> guards(boolean plans, boolean names, boolean keepsPlans) {
    List<String> guards = new ArrayList<>(2);
    if (details != null && plans && details.planGuard != null) {
      guards.add(details.planGuard);
    }
    if (details != null && names) {
      guards.add(details.nameGuard);
      if (keepsPlans && details.newNames != null && !details.hideable.isEmpty()) {
        guards.add(details.newNames);
      }
    }
    return guards;
  }

  /**
   * Statements for a reset that has no guard to rely on. They fail if the session may hold
   * something unsurveyed that outlives its plans, since only a new backend is then safe.
   */
  public List<String> checks(boolean amongTenants) {
    List<String> checks = new ArrayList<>(List.of(Survey.STATEMENT_CHECK));
    if (amongTenants && !"dblink".equals(found.get(Finding.LINKS))) {
      checks.add(Survey.LINK_CHECK);
    }
    if (amongTenants && details != null) {
      // The planner overrates a recursive query, and would spend a second compiling it.
      checks.add("SET LOCAL jit = off");
      checks.add(details.domainCheck);
    }
    return checks;
  }

  public Optional<String> typeCheck() {
    return Optional.ofNullable(details).map(Details::typeCheck);
  }

  public Map<Integer, Integer> partitions() {
    return details == null ? Map.of() : details.partitions;
  }
}
