package io.rockpool.internal.session;

import static io.rockpool.internal.session.CatalogGraph.EVERYWHERE;
import static io.rockpool.internal.session.CatalogGraph.OWN_PATH;
import static java.util.Objects.requireNonNull;

import io.rockpool.internal.pgjdbc.DriverConnection;
import io.rockpool.internal.sql.Literals;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Asks the catalog where names lead. The query follows indexes from the names outward, so its cost
 * does not grow with the catalog. It takes no lock on a user's table. {@link CatalogGraph}
 * describes its rows.
 */
final class ProofLookup {
  private static final int MOST_EDGES = 10_000;

  /** Volatile functions in C, from PostgreSQL and its contrib modules, that schemas often use. */
  private static final Set<String> HARMLESS_IN_SCHEMAS =
      Vocabulary.of(
          """
          gen_random_bytes gen_salt moddatetime suppress_redundant_updates_trigger
          tsvector_update_trigger tsvector_update_trigger_column uuid_generate_v1 uuid_generate_v1mc
          uuid_generate_v4
          """);

  private static final String HARMLESS =
      Stream.concat(Vocabulary.HARMLESS_FUNCTIONS.stream(), HARMLESS_IN_SCHEMAS.stream())
          .filter(name -> !name.equals("nextval"))
          .collect(Collectors.joining(","));

  // Users' objects have OIDs from 16384. Languages 12 and 13 are internal and C. Function 1574 is
  // nextval, which the light reset after a write undoes. Functions 1646 to 1653 carry out a foreign
  // key's actions. Stored expressions are searched in their raw form, because pg_depend omits
  // built-ins and pg_get_expr waits for table locks. OFFSET 0 keeps the planner to one index probe
  // for each row, and its own work small. The list of prepared statements is not plain, so that
  // those of earlier borrowers are dropped before anyone reads it.
  private static final String QUERY =
      """
      BEGIN ISOLATION LEVEL READ COMMITTED;
      SELECT pg_catalog.set_config('search_path', pg_catalog.concat_ws(',', 'pg_catalog',
          nullif(pg_catalog.current_setting('search_path'), '')), true),
        pg_catalog.set_config('statement_timeout', '400', true),
        pg_catalog.set_config('enable_seqscan', 'off', true),
        pg_catalog.set_config('jit', 'off', true);
      WITH RECURSIVE place (number, id) AS MATERIALIZED (
        SELECT 0, oid FROM pg_namespace WHERE nspname = ANY (current_schemas(true))
        UNION ALL SELECT number, (SELECT oid FROM pg_namespace WHERE nspname = nsp)
          FROM unnest(ARRAY[%s]::name[]) WITH ORDINALITY AS other (nsp, number)
      ), edge (source, kind, id) AS (
        SELECT concat(number, 'n', n - 1), found.* FROM
          unnest(ARRAY[%s]::text[], ARRAY[%s]::name[], ARRAY[%s]::name[])
            WITH ORDINALITY AS asked (use, nsp, word, n),
          LATERAL (SELECT * FROM place WHERE nsp = ''
            UNION ALL SELECT NULL, oid FROM pg_namespace WHERE nspname = nsp) sought (number, place),
          LATERAL (
            SELECT CASE use WHEN 'READ' THEN 'r' ELSE 'w' END, oid FROM pg_class
              WHERE use IN ('READ', 'WRITE') AND relname = word AND relnamespace = place
            UNION ALL SELECT 't', oid FROM pg_type
              WHERE use IN ('READ', 'WRITE') AND typname = word AND typnamespace = place
            UNION ALL SELECT 'f', oid FROM pg_proc
              WHERE use IN ('CALL', 'FIELD') AND proname = word AND pronamespace = place
                AND CASE use WHEN 'CALL' THEN oid >= 16384 ELSE pronargs - pronargdefaults <= 1 AND pronargs > 0 END
            OFFSET 0) found
        UNION ALL SELECT concat(number, 'o', CASE WHEN oprname::text !~ '^[=<>!~*]+$' THEN oprname END), 'f', oprcode::oid
          FROM (SELECT * FROM pg_operator WHERE oid >= 16384 OFFSET 0) users JOIN place ON id = oprnamespace
        UNION ALL SELECT CASE castcontext WHEN 'e' THEN 'o:' ELSE 'o' END, 'f', castfunc
          FROM pg_cast WHERE oid >= 16384
        UNION
        SELECT concat(kind, id), next.* FROM edge, LATERAL (
          SELECT CASE m[1] WHEN 'relid' THEN CASE kind WHEN 'w' THEN 'w' ELSE 'r' END
              WHEN 'resulttype' THEN 't' ELSE 'f' END, m[2]::oid
            FROM (
              SELECT ev_action::text FROM pg_rewrite WHERE kind IN ('r', 'w') AND ev_class = id
              UNION ALL SELECT concat(polqual, polwithcheck) FROM pg_policy WHERE kind = 'r' AND polrelid = id
              UNION ALL SELECT concat(indexprs, indpred) FROM pg_index WHERE kind = 'r' AND indrelid = id
              UNION ALL SELECT partexprs::text FROM pg_partitioned_table WHERE kind = 'w' AND partrelid = id
              UNION ALL SELECT adbin::text FROM pg_attrdef WHERE kind = 'w' AND adrelid = id
              UNION ALL SELECT conbin::text FROM pg_constraint WHERE kind = 'w' AND conrelid = id
              UNION ALL SELECT conbin::text FROM pg_constraint WHERE kind = 't' AND contypid = id
              UNION ALL SELECT CASE WHEN NOT tgisinternal THEN concat(':funcid ', tgfoid, ' ', tgqual)
                  WHEN tgfoid BETWEEN 1646 AND 1653 THEN concat(':relid ', tgconstrrelid) END
                FROM pg_trigger WHERE kind = 'w' AND tgrelid = id
              UNION ALL SELECT concat(':resulttype ', atttypid) FROM pg_attribute
                WHERE kind = 'w' AND attrelid = id AND atttypid >= 16384
              UNION ALL SELECT concat(':resulttype ', typbasetype, ':resulttype ', typelem, typdefaultbin,
                  (SELECT string_agg(concat(':resulttype ', atttypid), '') FROM pg_attribute WHERE attrelid = typrelid AND atttypid >= 16384))
                FROM pg_type WHERE kind = 't' AND oid = id
              UNION ALL SELECT concat(':funcid ', aggtransfn::oid, ':funcid ', aggfinalfn::oid,
                  ':funcid ', aggcombinefn::oid, ':funcid ', aggmtransfn::oid, ':funcid ', aggminvtransfn::oid, ':funcid ', aggmfinalfn::oid)
                FROM pg_aggregate WHERE kind = 'f' AND id >= 16384 AND aggfnoid::oid = id
              UNION ALL SELECT concat(':relid ', inhrelid) FROM pg_inherits WHERE kind = 'w' AND inhparent = id
              OFFSET 0) trees (tree),
            regexp_matches(tree, ':(funcid|opfuncid|aggfnoid|winfnoid|relid|resulttype) ([1-9][0-9]*)', 'g') m
            WHERE NOT (kind = 'w' AND m[2] = '1574')
          UNION ALL SELECT 'r', id WHERE kind = 'w'
          UNION ALL SELECT 'x', 0 FROM pg_class WHERE kind = 'r' AND oid = id
            AND (relkind = 'f' OR (relhassubclass AND EXISTS (SELECT FROM pg_foreign_server)))
          UNION ALL SELECT 'x', 0 FROM pg_rewrite WHERE kind = 'w' AND ev_class = id AND ev_type <> '1'
          UNION ALL SELECT 'x', 0 FROM pg_proc WHERE kind = 'f' AND oid = id AND NOT CASE
            WHEN oid >= 16384 AND prolang > 13 THEN false
            ELSE provolatile = 'i' OR proname = ANY ('{%s}')
              OR (provolatile = 's' AND oid < 16384 AND proname::text !~ '_to_xml|^pg_prepared_statement$') END
          OFFSET 0) next
          WHERE kind = 'f' OR id >= 16384 OR (kind = 'r' AND id = 'pg_prepared_statements'::regclass)
      )
      SELECT concat(source, ' ', kind, id) FROM edge LIMIT %s;
      ROLLBACK""";

  private ProofLookup() {}

  /**
   * @param proofs one for each of the lookup's namespaces
   * @param edges how many edges the names led to, or empty if the lookup failed
   */
  record Result(List<Proof> proofs, OptionalInt edges) {}

  /** Needs an idle session. If the catalog is unreadable, or too tangled, no name is plain. */
  static Result run(DriverConnection driver, Prover.Lookup lookup, Stamp stamp)
      throws SQLException {
    List<Name> names = List.copyOf(lookup.names());
    Map<String, String> places = new LinkedHashMap<>();
    List<List<String>> paths = new ArrayList<>(List.of(List.of(EVERYWHERE, OWN_PATH)));
    for (Namespace other : lookup.namespaces().subList(1, lookup.namespaces().size())) {
      List<String> path = new ArrayList<>(List.of(EVERYWHERE));
      Stream.concat(Stream.of("pg_catalog"), requireNonNull(other.schemas).stream())
          .map(schema -> places.computeIfAbsent(schema, next -> "" + (places.size() + 1)))
          .forEach(path::add);
      paths.add(path);
    }
    List<String> edges = findEdges(driver, places.keySet(), names);
    if (edges == null) {
      return new Result(
          Collections.nCopies(paths.size(), Proof.ofNothing(stamp)), OptionalInt.empty());
    }
    CatalogGraph graph = new CatalogGraph(edges, names);
    return new Result(
        paths.stream().map(path -> graph.proofFor(path, lookup.names(), stamp)).toList(),
        OptionalInt.of(graph.edgesOfNames()));
  }

  /** Returns null unless the server has given all of them. */
  private static @Nullable List<String> findEdges(
      DriverConnection driver, Collection<String> schemas, List<Name> names) throws SQLException {
    try {
      List<String> edges =
          driver.run(
              QUERY.formatted(
                  literals(schemas, schema -> schema),
                  literals(names, name -> name.use().name()),
                  literals(names, Name::schema),
                  literals(names, Name::name),
                  HARMLESS,
                  MOST_EDGES));
      return edges.size() < MOST_EDGES ? edges : null;
    } catch (SQLException e) {
      if (driver.isClosed()) {
        throw e;
      }
      driver.rollBack();
      return null;
    }
  }

  private static <T> String literals(Collection<T> items, Function<T, String> part) {
    return items.stream().map(part).map(Literals::quote).collect(Collectors.joining(","));
  }
}
