-- The questions of Survey.java, as format strings. Users' objects have OIDs from 16384, and
-- languages 12 and 13 are internal and C. An object that depends on an extension with type 'e' is
-- part of it, and is trusted to be what it declares.

--: transaction
-- The driver would take the words "search_path" for a reason to drop its statements.
BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL SCHEMA 'pg_catalog'; SET LOCAL jit = off;
SET LOCAL standard_conforming_strings = on; SET LOCAL statement_timeout = %s; %s; ROLLBACK

--: basics
-- Each table that a new backend reads costs it about as much as a query, so these are few.
-- Function 2078 is set_config, 1599 setseed and 2892 pg_advisory_unlock_all.
SELECT 'LINKS', extname::text FROM pg_catalog.pg_extension WHERE extname = 'dblink' OR extname = 'postgres_fdw'
UNION ALL (SELECT 'CACHED_SEQUENCE', seqrelid::pg_catalog.regclass::text FROM pg_catalog.pg_sequence WHERE seqcache > 1 LIMIT 1)
UNION ALL SELECT 'NO_SET_CONFIG', 'set_config' WHERE NOT pg_catalog.has_function_privilege(session_user, 2078::oid, 'EXECUTE')
UNION ALL SELECT 'NO_RESET', 'setseed or pg_advisory_unlock_all'
  WHERE NOT (pg_catalog.has_function_privilege(1599::oid, 'EXECUTE') AND pg_catalog.has_function_privilege(2892::oid, 'EXECUTE'))

--: login trigger
-- From PostgreSQL 17 on, this follows the basics.
UNION ALL SELECT 'LOGIN_TRIGGER', evtname::text FROM pg_catalog.pg_event_trigger WHERE evtevent = 'login' AND evtenabled <> 'D'

--: links
-- dblink does not list its unnamed connection, so we can only try to close it.
SELECT CASE proname WHEN 'postgres_fdw_disconnect_all' THEN format('SELECT %%s.%%s()', pronamespace::regnamespace, proname)
  ELSE 'DO ' || quote_literal(format('BEGIN
    PERFORM %%1$s.dblink_disconnect(name) FROM pg_catalog.unnest(%%1$s.dblink_get_connections()) name;
    BEGIN PERFORM %%1$s.dblink_disconnect(); EXCEPTION WHEN connection_does_not_exist THEN NULL; END; END', pronamespace::regnamespace)) END
FROM pg_proc WHERE proname IN ('dblink_get_connections', 'postgres_fdw_disconnect_all') AND prolang = 13
  AND has_schema_privilege(pronamespace, 'USAGE') AND has_function_privilege(oid, 'EXECUTE')

--: fingerprint
-- It starts with the highest OIDs of a function, a table and a type, and whether an open transaction
-- may yet commit an object with a lower one. A new table shows in the locks. For the others, we can
-- only ask whether the transaction is about as old as the one that made the newest.
-- A standby has no locks for its primary's transactions, but its snapshot shows the oldest.
-- Then come a sum over all functions, whether we may read the OID counter, the folded domains, and a
-- sum over all domains' checks.
WITH locks AS MATERIALIZED (SELECT pid, database, relation, transactionid FROM pg_locks),
here AS (SELECT max(database) AS db FROM locks WHERE pid = pg_backend_pid()),
open AS (
  SELECT transactionid AS xid FROM locks WHERE transactionid IS NOT NULL
    AND coalesce(pid, 0) NOT IN (SELECT pid FROM locks, here WHERE pid IS NOT NULL AND database NOT IN (0, db))
  UNION ALL SELECT pg_snapshot_xmin(now)::xid FROM pg_current_snapshot() now
    WHERE pg_is_in_recovery() AND pg_snapshot_xmin(now) < pg_snapshot_xmax(now)),
later AS (SELECT oid FROM pg_namespace WHERE nspname = ANY (%s))
SELECT coalesce(f.oid, 16383), c.oid, t.oid,
  EXISTS (SELECT FROM locks, here WHERE database = db AND relation < c.oid AND NOT EXISTS (SELECT FROM pg_class WHERE oid = relation))
    OR EXISTS (SELECT FROM open WHERE age(xid) >
      least(CASE WHEN age(f.xmin) >= 0 THEN age(f.xmin) - 100 END, CASE WHEN age(t.xmin) >= 0 THEN age(t.xmin) END)),
  (SELECT coalesce(sum(xmin::text::int8), 0) FROM pg_proc WHERE oid >= 16384),
  has_function_privilege(to_regprocedure('pg_control_checkpoint()'), 'EXECUTE') IS TRUE,
  coalesce((%s), 0),
  (SELECT coalesce(sum(xmin::text::int8), 0) FROM pg_constraint WHERE contypid >= 16384),
  (SELECT sum(xmin::text::int8) FROM pg_rewrite WHERE oid >= 16384),
  (SELECT sum(xmin::text::int8) FROM pg_policy),
  (SELECT sum(xmin::text::int8) FROM pg_operator WHERE oid >= 16384),
  (SELECT sum(xmin::text::int8) FROM pg_cast WHERE oid >= 16384),
  (SELECT sum(oid::int8) FROM pg_class WHERE relname IN (SELECT relname FROM pg_class WHERE relnamespace IN (TABLE later))),
  (SELECT sum(oid::int8) FROM pg_type WHERE typname IN (SELECT typname FROM pg_type WHERE typnamespace IN (TABLE later)))
FROM (SELECT oid FROM pg_class WHERE relpersistence <> 't' AND relkind NOT IN ('i', 't') ORDER BY oid DESC LIMIT 1) c
  CROSS JOIN (SELECT oid, xmin FROM pg_type
    WHERE NOT pg_is_other_temp_schema(typnamespace) AND typnamespace <> pg_my_temp_schema() ORDER BY oid DESC LIMIT 1) t
  LEFT JOIN (SELECT oid, xmin FROM pg_proc WHERE oid >= 16384 ORDER BY oid DESC LIMIT 1) f ON true

--: wrapped OIDs
-- The counter is that of the last checkpoint, so the newest objects may lie a little above it.
SELECT 'WRAPPED_OIDS', next_oid FROM pg_control_checkpoint() WHERE next_oid::int8 NOT BETWEEN %s - 1000000 AND 4200000000

--: new names
(SELECT pg_catalog.concat('%1$sthere is a new table, so plans are made again (', oid, ').')::int
  FROM pg_catalog.pg_class WHERE oid > '%2$s' AND relpersistence <> 't' AND relkind <> 'i' AND relkind <> 't'),
(SELECT pg_catalog.concat('%1$sthere is a new type, so plans are made again (', oid, ').')::int
  FROM pg_catalog.pg_type WHERE oid > '%3$s' AND NOT pg_catalog.pg_is_other_temp_schema(typnamespace)
    AND typnamespace <> pg_catalog.pg_my_temp_schema())

--: shared functions
-- A tenant's own function has a namesake in each other tenant's schema.
(%s OR proname IN (SELECT proname FROM pg_proc WHERE oid >= 16384 GROUP BY 1 HAVING count(DISTINCT pronamespace) < 5))

--: older functions
-- The four that follow each one come too, since a small gap costs a guard less than one more range.
SELECT oid, xmin, next FROM (
  SELECT oid, xmin, lead(oid::int8, 1, %1$s::int8 + 1) OVER by_oid AS next,
    bool_or(%2$s AND oid NOT IN (SELECT objid FROM pg_depend WHERE classid = 'pg_proc'::regclass AND deptype = 'e'))
      OVER (by_oid ROWS 4 PRECEDING) AS watched
  FROM pg_proc WHERE oid BETWEEN 16384 AND '%1$s' WINDOW by_oid AS (ORDER BY oid)) functions
WHERE watched ORDER BY oid LIMIT %3$s

--: guard
-- Literals keep the plan a generic one, and the ORDER BY and LIMIT keep it on the index.
(SELECT pg_catalog.concat('%sfunctions have changed, so plans are made again (', oid, ').')::int FROM (%s) watched (low, high),
  LATERAL (SELECT oid FROM pg_catalog.pg_proc WHERE oid BETWEEN low AND high AND xmin <> ALL ('{%s}') ORDER BY oid LIMIT 1) changed)

--: watched
oid = ANY (ARRAY(SELECT oid FROM (%s) watched (low, high),
  LATERAL (SELECT oid FROM pg_catalog.pg_proc WHERE oid BETWEEN low AND high ORDER BY oid OFFSET 0) functions))

--: slow guard
(SELECT pg_catalog.concat('%s have changed, so plans are made again (', pg_catalog.count(*), ').')::int
  FROM pg_catalog.%s WHERE %s >= 16384 HAVING coalesce(pg_catalog.sum(xmin::text::int8), 0) <> %s)

--: functions
-- A read reaches what a view, policy, cast, operator or domain calls, and a function of one row,
-- which passes for a column. Equal functions in many schemas make one row.
WITH own AS (
  SELECT proname, CASE WHEN prokind = 'a' AND NOT trusted THEN 'v' ELSE provolatile END AS volatility, trusted,
    CASE WHEN NOT trusted AND provolatile <> 'v' AND prolang IN (SELECT oid FROM pg_language WHERE lanname IN ('sql', 'plpgsql'))
      THEN coalesce(%s, prosrc) END AS body,
    min(oid) AS oid, bool_or(reached) AS reached
  FROM (SELECT *, prolang = 13 OR (prolang = 12 AND prosrc ~ '^(multi)?range_constructor')
        OR oid IN (SELECT objid FROM pg_depend WHERE classid = 'pg_proc'::regclass AND deptype = 'e') AS trusted,
      (pronargs > 0 AND pronargs - pronargdefaults <= 1
          AND proargtypes[0] IN (SELECT oid FROM pg_type WHERE typtype IN ('c', 'p') AND typname <> 'internal'))
        OR oid IN (SELECT refobjid FROM pg_depend WHERE refclassid = 'pg_proc'::regclass AND refobjid >= 16384
          AND (classid = ANY ('{pg_policy,pg_cast,pg_operator,pg_amproc}'::regclass[])
            OR (classid = 'pg_constraint'::regclass AND objid IN (SELECT oid FROM pg_constraint WHERE contypid >= 16384))
            OR (classid = 'pg_rewrite'::regclass AND objid IN (SELECT oid FROM pg_rewrite WHERE oid >= 16384
              AND ev_class NOT IN (SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype = 'e'))))) AS reached
    FROM pg_proc WHERE oid >= 16384 AND prokind <> 'p' AND prorettype <> 'trigger'::regtype) p
  GROUP BY 1, 2, 3, 4)
-- The bodies that do not fit into an answer are in doubt.
SELECT proname, volatility, trusted, reached, oid::regproc,
  CASE WHEN sum(octet_length(body)) OVER (ORDER BY volatility, NOT reached ROWS UNBOUNDED PRECEDING) < 300000 THEN body END,
  proname = ANY (ARRAY(SELECT word FROM (%s) words))
FROM own LIMIT %s

--: bodies
-- Comments are taken out before the search for PREPARE. Strings stay, since EXECUTE runs them.
WITH own AS MATERIALIZED (SELECT prosrc, min(oid) AS oid FROM pg_proc WHERE oid >= 16384 AND prolang > 13
  AND oid NOT IN (SELECT objid FROM pg_depend WHERE classid = 'pg_proc'::regclass AND deptype = 'e') GROUP BY 1)
(SELECT 'FROZEN_TIME', oid::regproc::text FROM own WHERE prosrc ~* '''\s*(now|today|tomorrow|yesterday)[\s\d:]*''' LIMIT 1)
UNION ALL (SELECT 'COPIED_TYPE', oid::regproc::text FROM own WHERE prosrc ~* '%%\s*type\M' LIMIT 1)
UNION ALL (SELECT 'PREPARES', oid::regproc::text FROM own
  WHERE CASE WHEN prosrc ~* 'prepare|deallocate' THEN regexp_replace(prosrc, $r$('[^']*')|--[^\n]*|/\*(?:[^*]|\*+[^*/])*\*+/$r$, '\1 ', 'g') END
    ~* '(^|[;''$/\n]|\m(begin|then|else|loop))\s*prepare\s+\S+\s*(\(|as\M|''|\|\|)|\mdeallocate\s|pg_prepared_statement' LIMIT 1)
UNION ALL (SELECT 'PREPARES', ev_class::regclass::text FROM pg_depend JOIN pg_rewrite r ON classid = r.tableoid AND objid = r.oid
  WHERE refclassid = 'pg_class'::regclass AND refobjid = 'pg_prepared_statements'::regclass AND r.oid >= 16384 LIMIT 1)

--: foreign types
-- A function is taken for a tenant's own if it lies beside the type, in a schema that is not common.
-- This runs in a reset too, where nothing has set the path or the syntax of strings.
WITH own AS MATERIALIZED (
  SELECT prosrc, array_agg(oid) AS oids FROM pg_catalog.pg_proc p
  WHERE oid >= 16384 AND prolang > 14 AND (%2$s) AND coalesce(proconfig::text, '') !~ 'search_path='
    AND NOT EXISTS (SELECT FROM pg_catalog.pg_depend WHERE classid = p.tableoid AND objid = p.oid AND deptype = 'e')
  GROUP BY 1),
declared AS MATERIALIZED (
  SELECT oids, coalesce(m[1], lower(m[2]))::name AS type FROM own,
    regexp_matches(regexp_replace(prosrc, $r$--[^\n]*|/\*([^*]|\*+[^*/])*\*+/$r$, ' ', 'g'), $r$\mdeclare\M(.*?)\mbegin\M$r$, 'gi') section,
    regexp_matches(';' || section[1], $r$;\s*(?:declare\s+)?\S+\s+(?:constant\s+)?(?:"([^"]+)"|(\w+))$r$, 'gi') m),
tenants AS MATERIALIZED (
  SELECT * FROM declared WHERE EXISTS (
    SELECT FROM (SELECT *, tableoid AS class, typnamespace AS pronamespace FROM pg_catalog.pg_type) t
    WHERE typname = type AND oid >= 16384 AND NOT %1$s
      AND NOT EXISTS (SELECT FROM pg_catalog.pg_depend WHERE classid = class AND objid = t.oid AND deptype = 'e')))
SELECT 'FOREIGN_TYPE', p.oid::regproc::text FROM tenants JOIN pg_catalog.pg_proc p ON p.oid = ANY (oids)
WHERE %1$s OR NOT EXISTS (SELECT FROM pg_catalog.pg_type WHERE typname = type AND typnamespace = pronamespace) LIMIT 1

--: type check
SELECT pg_catalog.concat('%sthe function ', name, ' declares a type that another schema has given it. Try again.')::int
FROM (%s) found (finding, name)

--: statement check
SELECT pg_catalog.concat('%s (', pg_catalog.count(*), '). Try again.')::int
FROM pg_catalog.pg_prepared_statement() WHERE from_sql HAVING pg_catalog.count(*) > 0

--: link check
SELECT pg_catalog.concat('%s', extname, ' is new, and a link of it may be open. Try again.')::int
FROM pg_catalog.pg_extension WHERE extname = 'dblink'

--: domain words
-- A backend works out a domain's check once: it inlines SQL functions (language 14), and folds IMMUTABLE
-- ones into their results. These are the names that this can reach, and whether it does so while folding.
-- The pattern passes over comments, strings and qualifiers.
WITH RECURSIVE reached (word, folds) AS (
  SELECT (SELECT proname FROM pg_catalog.pg_proc
      WHERE oid = coalesce((SELECT oprcode::oid FROM pg_catalog.pg_operator WHERE oid = refobjid), refobjid)), false
    FROM pg_catalog.pg_constraint c, LATERAL (SELECT refobjid FROM pg_catalog.pg_depend WHERE classid = c.tableoid AND objid = c.oid
      AND refclassid = ANY ('{pg_catalog.pg_proc,pg_catalog.pg_operator}'::regclass[]) OFFSET 0) called
    WHERE contypid >= 16384
  UNION SELECT coalesce(m[1], lower(m[2]))::name, folding FROM reached,
    LATERAL (SELECT DISTINCT coalesce(%s, prosrc), folds OR provolatile = 'i' FROM pg_catalog.pg_proc p
      WHERE proname = word AND oid >= 16384 AND prolang <> 13 AND (folds OR provolatile = 'i' OR prolang = 14)
        AND (SELECT true FROM pg_catalog.pg_depend WHERE classid = p.tableoid AND objid = p.oid AND deptype = 'e') IS NULL) bodies (body, folding),
    pg_catalog.regexp_matches(body, $r$--[^\n]*|/\*(?:[^*]|\*+[^*/])*\*+/|'[^']*'|(?:"[^"]+"|\w+)\.|"([^"]+)"|((?:[^[:space:][:punct:]]|_)+)$r$, 'g') m)
TABLE reached

--: folded domains
-- There is no row unless what a domain folds names a setting or a table. The sum then changes with
-- any domain's check, and with any function that one reaches.
SELECT (SELECT sum(xmin::text::int8) FROM pg_catalog.pg_constraint WHERE contypid >= 16384)
  + (SELECT sum(xmin::text::int8) FROM pg_catalog.pg_proc WHERE proname = ANY (reached))
FROM (SELECT array_agg(word), array_agg(word) FILTER (WHERE folds) FROM (%s) words) words (reached, folded)
WHERE folded && (%s || 'execute'::name)
  OR ('from' = ANY (folded) AND (SELECT true FROM pg_catalog.pg_class WHERE relname = ANY (folded) AND relpersistence <> 't' LIMIT 1))

--: domain check
SELECT pg_catalog.concat('%sa domain may have kept the result of a falsely IMMUTABLE function (', sum, '). Try again.')::int
FROM (%s) domains (sum) WHERE sum <> %s

--: hideable
-- "$user" stands for public, where some role has a schema of its own.
SELECT later, min(pg_describe_object(classid, objid, 0)) FROM unnest(%s) later
  JOIN pg_namespace n ON nspname = CASE WHEN later <> '$user' THEN later
    WHEN EXISTS (SELECT FROM pg_roles JOIN pg_namespace ON nspname = rolname) THEN 'public' END
  JOIN pg_depend d ON refclassid = n.tableoid AND refobjid = n.oid AND classid = 'pg_class'::regclass
WHERE NOT EXISTS (SELECT FROM pg_depend WHERE classid = d.classid AND objid = d.objid AND deptype = 'e') GROUP BY 1

--: partitions
WITH RECURSIVE tree (root, member) AS (
  SELECT inhparent, inhrelid FROM pg_inherits UNION ALL SELECT root, inhrelid FROM tree JOIN pg_inherits ON inhparent = member)
SELECT relname, max(members) FROM (SELECT root, count(*) + 1 AS members FROM tree GROUP BY 1) counted
  JOIN pg_class ON oid = root WHERE relkind IN ('r', 'p') GROUP BY 1 ORDER BY 2 DESC LIMIT 1000

--: built-in calls
-- pg_depend leaves built-in functions out, so stored expressions are searched in their raw form.
-- Listing the built-in ones is slow, and a subquery does it only if some expression has a call.
WITH stateful AS MATERIALIZED (SELECT ':funcid (' || string_agg(oid::text, '|') || ') ' AS call FROM pg_proc
  WHERE oid < 16384 AND (provolatile = 'v' OR strpos(proname, '_to_xml') > 0 OR proname = 'pg_prepared_statement') AND proname <> ALL (%s))
SELECT 'STATEFUL_READ', pg_describe_object(class, oid, 0) FROM (
  SELECT tableoid, oid, ev_action::text FROM pg_rewrite WHERE oid >= 16384 AND ev_type = '1'
    AND ev_class NOT IN (SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype = 'e')
  UNION ALL SELECT tableoid, oid, polqual::text FROM pg_policy
  UNION ALL SELECT tableoid, oid, conbin::text FROM pg_constraint WHERE contypid >= 16384) trees (class, oid, tree)
WHERE CASE WHEN strpos(tree, ':funcid') > 0 THEN tree ~ (TABLE stateful) END LIMIT 1

--: copied types
SELECT 1 FROM pg_catalog.pg_proc WHERE oid >= 16384 AND prolang > 14 AND prosrc ~* $r$%%\s*type\M$r$ LIMIT 1

--: copied columns
WITH own AS MATERIALIZED (SELECT DISTINCT prosrc FROM pg_proc WHERE oid >= 16384 AND prolang > 14 AND prosrc ~* '%%\s*type\M')
SELECT coalesce(sum(a.xmin::text::int8), 0) FROM pg_class c JOIN pg_attribute a ON attrelid = c.oid AND attnum > 0
WHERE relpersistence <> 't' AND relname IN (SELECT coalesce(m[1], lower(m[2]))::name FROM own,
  regexp_matches(prosrc, '(?:"([^"]+)"|([^\s".]+))\s*\.\s*(?:"[^"]+"|[^\s".]+)\s*%%\s*type\M', 'gi') m)

--: new path
-- The server fails session_user once the role has been dropped.
SELECT session_user::text UNION ALL SELECT 'outdated' FROM pg_catalog.pg_settings
WHERE name = 'search_path' AND source NOT IN ('client', 'session')
  AND CASE WHEN source IN ('global', 'database', 'user', 'database user') THEN setting END IS DISTINCT FROM (
    SELECT pg_catalog.substr(entry, 13) FROM pg_catalog.pg_db_role_setting, pg_catalog.unnest(setconfig) entry
    WHERE setdatabase IN (0, (SELECT oid FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database()))
      AND setrole IN (0, (SELECT oid FROM pg_catalog.pg_roles WHERE rolname = session_user))
      AND pg_catalog.starts_with(entry, 'search_path=')
    ORDER BY setrole DESC, setdatabase DESC LIMIT 1)
