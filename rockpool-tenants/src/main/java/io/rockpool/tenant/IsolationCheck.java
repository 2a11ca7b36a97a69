package io.rockpool.tenant;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import javax.sql.DataSource;

/**
 * Reads the catalog as one tenant, and lists what would break its isolation, each with a fix.
 *
 * <pre>{@code
 * tenants.run("acme", () -> IsolationCheck.ofRows().except("plan").verify(tenants.dataSource()));
 * }</pre>
 *
 * <p>It works on any connection that is set up as a tenant's, reads no table of the application and
 * changes nothing. It does not judge whether a policy's condition is the right one. Immutable.
 */
public final class IsolationCheck {
  /** What is wrong. */
  public enum Kind {
    /** Policies do not bind the tenant's role: a superuser, {@code BYPASSRLS}, or an owner. */
    UNBOUND_LOGIN,
    /** Tenants reach the same table, and no policy filters it. */
    TABLE_WITHOUT_POLICY,
    /** A view or function reads a protected table with its owner's rights. */
    OWNERS_RIGHTS,
    /** An {@code IMMUTABLE} function depends on the tenant, so a plan can keep another's value. */
    FALSELY_IMMUTABLE,
    /** A column's type has its operators in a schema that is not on the path. */
    EXTENSION_OFF_PATH,
    /** The first schema of the path is missing, so names lead to a later one. */
    MISSING_SCHEMA
  }

  /**
   * One fault.
   *
   * @param object the role, schema, extension, table, view or function, as SQL would name it
   * @param problem what goes wrong, as a sentence
   * @param fix what to change, as a sentence that may end with {@code Run:} and a statement
   */
  public record Finding(Kind kind, String object, String problem, String fix) {
    @Override
    public String toString() {
      return object + ": " + problem + " " + fix;
    }
  }

  /** The migration tools' own tables hold nothing of a tenant's. */
  private static final Set<String> BOOKKEEPING =
      Set.of("flyway_schema_history", "databasechangelog", "databasechangeloglock");

  private final List<String> queries;
  private final Set<String> excepted;

  private IsolationCheck(List<String> queries, Set<String> excepted) {
    this.queries = queries;
    this.excepted = excepted;
  }

  /** For tenants that share tables, and that row security keeps apart. */
  public static IsolationCheck ofRows() {
    return new IsolationCheck(IsolationQueries.OF_ROWS, BOOKKEEPING);
  }

  /** For tenants that each have the first schema of their path to themselves. */
  public static IsolationCheck ofSchemas() {
    return new IsolationCheck(IsolationQueries.OF_SCHEMAS, BOOKKEEPING);
  }

  /**
   * A check that also passes over these objects, such as tables that all tenants are meant to see.
   *
   * @param objects each as a {@link Finding} gives it, or its bare name, for any schema
   */
  public IsolationCheck except(String... objects) {
    Set<String> all = new HashSet<>(excepted);
    all.addAll(List.of(objects));
    return new IsolationCheck(queries, all);
  }

  /**
   * For a test or for startup.
   *
   * @throws IllegalStateException listing the findings, if there are any
   */
  public void verify(DataSource tenant) throws SQLException {
    List<Finding> findings = findings(tenant);
    if (!findings.isEmpty()) {
      throw new IllegalStateException(
          findings.stream()
              .map(Finding::toString)
              .collect(Collectors.joining("\n- ", "Tenants are not isolated:\n- ", "")));
    }
  }

  /** The findings on one connection from {@code tenant}. */
  public List<Finding> findings(DataSource tenant) throws SQLException {
    try (Connection connection = tenant.getConnection()) {
      return findings(connection);
    }
  }

  /** The findings on this connection, which stays open. */
  public List<Finding> findings(Connection tenant) throws SQLException {
    List<Finding> findings = new ArrayList<>();
    try (Statement statement = tenant.createStatement()) {
      for (String query : queries) {
        try (ResultSet rows = statement.executeQuery(query)) {
          while (rows.next()) {
            Kind kind = Kind.valueOf(rows.getString(1));
            var found = new Finding(kind, rows.getString(3), rows.getString(4), rows.getString(5));
            add(findings, rows.getString(2), found);
          }
        }
      }
      IsolationFunctions.read(statement)
          .forEachFalselyImmutable((name, found) -> add(findings, name, found));
    }
    return List.copyOf(findings);
  }

  private void add(List<Finding> findings, String bareName, Finding found) {
    if (!excepted.contains(bareName) && !excepted.contains(found.object())) {
      findings.add(found);
    }
  }
}
