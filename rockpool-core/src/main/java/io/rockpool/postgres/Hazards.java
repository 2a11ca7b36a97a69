package io.rockpool.postgres;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.postgresql.core.QueryExecutor;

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
      Words.of(
          """
          gen_random_bytes gen_salt moddatetime suppress_redundant_updates_trigger
          tsvector_update_trigger tsvector_update_trigger_column uuid_generate_v1 uuid_generate_v1mc
          uuid_generate_v4
          """);

  /**
   * Each row is a letter for its kind, then a text. Users' objects have OIDs from 16384, and
   * languages 12 and 13 are internal and C. Stored expressions are searched in their raw form:
   * pg_depend omits built-ins, and pg_get_expr waits for table locks.
   */
  private static final String LOOKUP =
      """
      BEGIN ISOLATION LEVEL READ COMMITTED;
      SELECT pg_catalog.set_config('statement_timeout', '500', true),
        pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
      WITH calls AS (
        SELECT domain, (regexp_matches(tree, 'funcid ([0-9]+)', 'g'))[1]::oid AS function FROM (
          SELECT 0::oid, adbin::text FROM pg_attrdef
          UNION ALL SELECT contypid, conbin::text FROM pg_constraint WHERE oid >= 16384
          UNION ALL SELECT 0::oid, typdefaultbin::text FROM pg_type WHERE oid >= 16384
          UNION ALL SELECT 0::oid, tgqual::text FROM pg_trigger) e (domain, tree)
        UNION SELECT 0::oid, tgfoid FROM pg_trigger WHERE NOT tgisinternal AND tgenabled <> 'D'),
      stateful AS (
        SELECT domain, proname, prolang, prorettype, prosrc FROM calls JOIN pg_proc ON oid = function
        WHERE provolatile = 'v' OR (provolatile = 's' AND oid >= 16384) OR prorettype = 2279),
      own AS (
        SELECT oid, proname, pronargs - pronargdefaults AS required, proargtypes[0] AS argument
        FROM pg_proc WHERE oid >= 16384 AND prolang NOT IN (12, 13) AND provolatile <> 'i')
      SELECT CASE
          WHEN prolang IN (12, 13) THEN 'c' || proname
          WHEN prorettype = 2279 AND length(prosrc) < 4096
            AND prolang = (SELECT oid FROM pg_language WHERE lanname = 'plpgsql') THEN 't' || prosrc
          ELSE 'w' END FROM stateful
      UNION SELECT 'w' FROM pg_rewrite WHERE oid >= 16384 AND ev_type <> '1'
      UNION SELECT 'n' || typname FROM stateful JOIN pg_type ON oid = domain
      UNION SELECT 'n' || proname FROM own
        WHERE proname = ANY ('{conflict,ilike,insert,like,set_config,%s}')
      UNION SELECT 'n' || proname FROM own JOIN pg_type t ON t.oid = argument
        WHERE required <= 1 AND typtype IN ('c', 'p')
      UNION SELECT 'n' || oprname FROM own JOIN pg_operator o ON oprcode = own.oid AND o.oid >= 16384
      UNION SELECT 'n' || CASE castcontext WHEN 'e' THEN typname ELSE '' END
        FROM own JOIN pg_cast ON castfunc = own.oid JOIN pg_type t ON t.oid = casttarget
      LIMIT %s;
      ROLLBACK"""
          .formatted(String.join(",", Words.HARMLESS_FUNCTIONS), MAX_ROWS);

  /** Takes one round trip, on a connection with no open transaction. */
  static Hazards lookUp(QueryExecutor executor) throws SQLException {
    try {
      return of(Commands.run(executor, LOOKUP));
    } catch (SQLException e) {
      if (executor.isClosed()) {
        throw e;
      }
      Commands.rollBack(executor);
      return UNKNOWN;
    }
  }

  private static Hazards of(List<String> rows) {
    boolean onWrite = false;
    List<String> names = new ArrayList<>();
    List<String> triggers = new ArrayList<>();
    for (String row : rows) {
      String text = row.substring(1);
      switch (row.charAt(0)) {
        case 'c' ->
            onWrite |=
                !Words.HARMLESS_FUNCTIONS.contains(text) && !HARMLESS_IN_SCHEMAS.contains(text);
        case 't' -> triggers.add(text);
        case 'n' -> names.add(text.toLowerCase(Locale.ROOT));
        default -> onWrite = true;
      }
    }
    if (rows.size() >= MAX_ROWS || names.size() > MAX_NAMES) {
      return new Hazards(true, List.of("")); // Every text contains the empty name.
    }
    for (String body : triggers) {
      onWrite |= !Classifier.isPlainTrigger(body) || hasAny(names, body);
    }
    return new Hazards(onWrite, List.copyOf(names));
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
