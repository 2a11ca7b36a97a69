package io.rockpool.internal.session;

import io.rockpool.internal.pgjdbc.DriverConnection;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/**
 * The code in a database that can set session state without a call in the borrower's SQL.
 *
 * @param onWrite whether writing rows may run such code
 * @param names in lower case, the names and operators that lead to such code but look harmless
 */
record Hazards(boolean onWrite, List<String> names) {
  static final Hazards NONE = new Hazards(false, List.of());

  /** What to assume when the catalog is unreadable, or too large to read in time. */
  private static final Hazards UNKNOWN = new Hazards(true, List.of());

  private static final int MAX_NAMES = 64;
  private static final int MAX_ROWS = 1000;

  /** Functions in C, from PostgreSQL and its contrib modules, that schemas often use. */
  private static final Set<String> HARMLESS_IN_SCHEMAS =
      Vocabulary.of(
          """
          gen_random_bytes gen_salt moddatetime suppress_redundant_updates_trigger
          tsvector_update_trigger tsvector_update_trigger_column uuid_generate_v1 uuid_generate_v1mc
          uuid_generate_v4
          """);

  // Users' objects have OIDs from 16384, languages 12 and 13 are internal and C, and type 2279 is
  // trigger. A function that is declared IMMUTABLE is taken at its word.
  private static final String OWN_FUNCTIONS =
      "FROM pg_proc WHERE oid >= 16384 AND prolang > 13 AND provolatile <> 'i'";

  /**
   * Each row is a letter and a text: a function in C, the body of a trigger, other code that writes
   * can run, or the mere existence of users' functions. It has no join, as planning one on a new
   * backend takes as long as a login. Stored expressions are searched in their raw form, because
   * pg_depend omits built-ins and pg_get_expr waits for table locks.
   */
  private static final String CODE_RUN_BY_WRITES =
      """
      SELECT CASE WHEN prolang <= 13 THEN concat('c', proname)
          WHEN prorettype = 2279 AND length(prosrc) < 4096
            AND prolang = (SELECT oid FROM pg_language WHERE lanname = 'plpgsql')
            THEN concat('t', prosrc)
          ELSE 'w' END
        FROM pg_proc
        WHERE (provolatile = 'v' OR prorettype = 2279 OR (provolatile = 's' AND oid >= 16384))
          AND oid = ANY (ARRAY(
            SELECT (regexp_matches(tree, 'funcid ([0-9]+)', 'g'))[1]::oid FROM (
              SELECT adbin FROM pg_attrdef
              UNION ALL SELECT conbin FROM pg_constraint WHERE oid >= 16384
              UNION ALL SELECT typdefaultbin FROM pg_type WHERE oid >= 16384
              UNION ALL SELECT tgqual FROM pg_trigger) expressions (tree)
            UNION ALL SELECT tgfoid FROM pg_trigger WHERE NOT tgisinternal AND tgenabled <> 'D'))
      UNION ALL (SELECT 'w' FROM pg_rewrite WHERE oid >= 16384 AND ev_type <> '1' LIMIT 1)
      UNION ALL SELECT 'u' WHERE ARRAY(SELECT oid %s) <> '{}'"""
          .formatted(OWN_FUNCTIONS);

  /** Overloads, functions that pass for columns, operators, casts and domains. */
  private static final String DISGUISED_CALLS =
      """
      WITH own AS (
        SELECT oid, proname, pronargs - pronargdefaults AS required, proargtypes[0] AS argument %s)
      SELECT proname::text FROM own
        WHERE proname::text = ANY ('{conflict,ilike,insert,like,set_config,%s}')
      UNION SELECT proname FROM own JOIN pg_type t ON t.oid = argument
        WHERE required <= 1 AND typtype IN ('c', 'p')
      UNION SELECT oprname FROM own JOIN pg_operator o ON oprcode = own.oid AND o.oid >= 16384
      UNION SELECT CASE castcontext WHEN 'e' THEN typname ELSE '' END
        FROM own JOIN pg_cast ON castfunc = own.oid JOIN pg_type t ON t.oid = casttarget
      UNION SELECT typname FROM own
        JOIN pg_depend ON refclassid = 'pg_proc'::regclass AND refobjid = own.oid
        JOIN pg_constraint c ON classid = 'pg_constraint'::regclass AND objid = c.oid
        JOIN pg_type t ON t.oid = contypid"""
          .formatted(OWN_FUNCTIONS, String.join(",", Vocabulary.HARMLESS_FUNCTIONS));

  /** Takes a round trip, and a second where users have functions. Needs an idle session. */
  static Hazards lookUp(DriverConnection driver) throws SQLException {
    try {
      List<String> code = query(driver, CODE_RUN_BY_WRITES);
      List<String> found = code.contains("u") ? query(driver, DISGUISED_CALLS) : List.of();
      // Every text contains the empty name.
      List<String> names =
          found.size() > MAX_NAMES
              ? List.of("")
              : found.stream().map(name -> name.toLowerCase(Locale.ROOT)).toList();
      return new Hazards(
          code.size() >= MAX_ROWS || code.stream().anyMatch(row -> canSetState(row, names)), names);
    } catch (SQLException e) {
      if (driver.isClosed()) {
        throw e;
      }
      driver.rollBack();
      return UNKNOWN;
    }
  }

  private static List<String> query(DriverConnection driver, String select) throws SQLException {
    return driver.run(
        """
        BEGIN ISOLATION LEVEL READ COMMITTED;
        SELECT pg_catalog.set_config('statement_timeout', '400', true),
          pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true),
          pg_catalog.set_config('jit', 'off', true);
        %s LIMIT %s;
        ROLLBACK"""
            .formatted(select, MAX_ROWS));
  }

  private static boolean canSetState(String row, List<String> names) {
    String text = row.substring(1);
    return switch (row.charAt(0)) {
      case 'u' -> false;
      case 'c' ->
          !Vocabulary.HARMLESS_FUNCTIONS.contains(text) && !HARMLESS_IN_SCHEMAS.contains(text);
      case 't' -> !Classifier.isPlainTrigger(text) || hasAny(names, text);
      default -> true;
    };
  }

  /** Whether the text has one of the names anywhere, even inside another word. */
  boolean areNamedIn(String sql) {
    return !names.isEmpty() && hasAny(names, sql);
  }

  private static boolean hasAny(List<String> names, String sql) {
    String folded = sql.toLowerCase(Locale.ROOT);
    return names.stream().anyMatch(folded::contains);
  }
}
