package io.rockpool.tenant;

import java.util.List;

/**
 * The catalog queries of {@link IsolationCheck}. Each row is a finding: its kind, the object's bare
 * name, its full name, the problem and the fix.
 */
final class IsolationQueries {
  /**
   * What the queries share. It defines:
   *
   * <ul>
   *   <li>{@code relation}: the application's tables and views, without those of extensions;
   *   <li>{@code reads}: the relations that each view names;
   *   <li>{@code reached}: the relations that the tenant can use, directly or through views;
   *   <li>{@code routine}: the application's functions.
   * </ul>
   */
  private static final String WITH =
      """
      with recursive schema as (
        select oid, nspname from pg_namespace
        where nspname !~ '^pg_' and nspname <> 'information_schema'),
      relation as (
        select c.oid, relname, relkind, relowner, relnamespace, reloptions, relrowsecurity,
          relforcerowsecurity, nspname, format('%I.%I', nspname, relname) as object
        from pg_class c join schema on schema.oid = relnamespace
        where relkind in ('r', 'p', 'f', 'v', 'm') and not exists (
          select from pg_depend
          where classid = 'pg_class'::regclass and objid = c.oid and deptype = 'e')),
      reads as (
        select distinct ev_class as reader, refobjid as source
        from pg_rewrite r
          join pg_class c on c.oid = ev_class and relkind = 'v'
          join pg_depend on classid = 'pg_rewrite'::regclass and objid = r.oid
        where refclassid = 'pg_class'::regclass and refobjid <> ev_class),
      reach as (
        select oid from relation
        where has_schema_privilege(relnamespace, 'usage')
          and (has_any_column_privilege(oid, 'select, insert, update')
            or has_table_privilege(oid, 'delete'))
        union select source from reads join reach on reader = reach.oid),
      reached as (select * from relation where oid in (select oid from reach)),
      routine as (
        select p.oid, proname, proowner, prosecdef, provolatile, prorettype,
          format('%I.%I(%s)', nspname, proname, oidvectortypes(proargtypes)) as object
        from pg_proc p join schema on schema.oid = pronamespace
        where prokind in ('f', 'p') and not exists (
          select from pg_depend
          where classid = 'pg_proc'::regclass and objid = p.oid and deptype = 'e'))
      """;

  /** Whether the policies of table {@code t} pass over role {@code o}. */
  private static final String UNBOUND =
      """
      (o.rolsuper or o.rolbypassrls
        or (pg_has_role(o.oid, t.relowner, 'usage') and not t.relforcerowsecurity))
      """;

  private static final String PRIVILEGED_LOGIN =
      """
      select 'UNBOUND_LOGIN', rolname, quote_ident(rolname),
        case when rolsuper then 'No policy binds a superuser.'
          else 'No policy binds a role with BYPASSRLS.' end,
        case when rolsuper then 'Give tenants a login that is no superuser.'
          else format('Run: alter role %I nobypassrls', rolname) end
      from pg_roles where rolname = current_user and (rolsuper or rolbypassrls)
      """;

  private static final String OWNING_LOGIN =
      WITH
          + """
          select 'UNBOUND_LOGIN', relname, object,
            format('Its policies do not bind %I, which has its owner''s rights.', current_user),
            format('Run: alter table %s force row level security', object)
          from reached
          where relrowsecurity and not relforcerowsecurity and pg_has_role(relowner, 'usage')
            and not (select rolsuper from pg_roles where rolname = current_user)
          order by object
          """;

  /** A partition counts by itself, because its parent's policies do not apply when it is named. */
  private static final String NO_ROW_SECURITY =
      WITH
          + """
          select 'TABLE_WITHOUT_POLICY', relname, object,
            'Every tenant reaches all its rows, because it has no row security.',
            case when relkind in ('m', 'f')
              then 'It can have none, so revoke it, or except it if it is meant to be shared.'
              when exists (select from pg_policy where polrelid = reached.oid)
              then format('Run: alter table %s enable row level security', object)
              else format('Except it if it is meant to be shared. Otherwise give it a policy. '
                'Run: alter table %s enable row level security', object) end
          from reached where relkind <> 'v' and not relrowsecurity
          order by object
          """;

  /** Permissive policies add up, so one that is always true undoes the others. */
  private static final String OPEN_POLICY =
      WITH
          + """
          , policy as (
            select * from pg_policy where exists (
              select from unnest(polroles) r
              where case when r = 0 then true else pg_has_role(r, 'usage') end))
          select 'TABLE_WITHOUT_POLICY', relname, object,
            format('Its policy %I lets every row through.', polname),
            format('Give that policy the tenant''s condition, or drop it. '
              'Run: drop policy %I on %s', polname, object)
          from reached join policy p on polrelid = reached.oid
          where relrowsecurity and polpermissive
            and 'true' in (pg_get_expr(polqual, polrelid), pg_get_expr(polwithcheck, polrelid))
            and not exists (
              select from policy
              where polrelid = p.polrelid and not polpermissive and polcmd in ('*', p.polcmd))
          order by object, polname
          """;

  /** An owner whom policies bind may still have other policies than the tenant. */
  private static final String OWNERS_VIEW =
      WITH
          + """
          select 'OWNERS_RIGHTS', v.relname, v.object,
            format('It reads %s with the rights of %I, and not under the tenant''s policies.',
              min(t.object), o.rolname),
            case when current_setting('server_version_num')::int < 150000
              then 'Give it an owner that the same policies bind.'
              else format('Run: alter view %s set (security_invoker = true)', v.object) end
          from reached v
            join pg_roles o on o.oid = v.relowner and o.rolname <> current_user
            join reads on reader = v.oid
            join relation t on t.oid = source and t.relrowsecurity
          where not exists (
              select from pg_options_to_table(v.reloptions)
              where case when option_name = 'security_invoker' then option_value::boolean end)
            and (exists (select from pg_policy where polrelid = t.oid and 0 <> all (polroles)) or
          """
          + UNBOUND
          + ") group by v.relname, v.object, o.rolname order by v.object";

  /** The catalog does not record what a body reads, so this looks for the table's name in it. */
  private static final String OWNERS_FUNCTION =
      WITH
          + """
          , word as (
            select f.*, regexp_split_to_table(lower(pg_get_functiondef(oid)), '\\W+') as word
            from routine f
            where prosecdef and prorettype <> 'trigger'::regtype
              and has_function_privilege(oid, 'execute'))
          select 'OWNERS_RIGHTS', proname, word.object,
            format('It names %s, and runs with the rights of %I, whom no policy there binds.',
              min(t.object), o.rolname),
            format('Run: alter routine %s security invoker', word.object)
          from word
            join pg_roles o on o.oid = proowner and o.rolname <> current_user
            join relation t on lower(t.relname) = word and t.relrowsecurity
          where
          """
          + UNBOUND
          + " group by proname, word.object, o.rolname order by word.object";

  /**
   * A function that is off the path fails plainly. An operator does not: the server casts its
   * operands to a built-in type, and compares them by that type's rules.
   */
  private static final String EXTENSION_OFF_PATH =
      WITH
          + """
          , used as (
            select atttypid as type, min(format('%s.%I', object, attname)) as place
            from reached join pg_attribute on attrelid = reached.oid and attnum > 0
            group by atttypid
            union select inner_type, place
            from used join pg_type t on t.oid = type,
              unnest(array[typbasetype, typelem]) inner_type
            where inner_type <> 0)
          select 'EXTENSION_OFF_PATH', extname, quote_ident(extname),
            format('Its operators are off the path, so comparisons of %s use others or fail.',
              min(place)),
            format('Put the schema %I on the path with withSearchPath, and grant usage on it.',
              nspname)
          from used
            join pg_depend on classid = 'pg_type'::regclass and objid = type and deptype = 'e'
            join pg_extension e on e.oid = refobjid
            join pg_namespace n on n.oid = extnamespace
          where nspname <> all (current_schemas(true))
            and exists (select from pg_operator where oprleft = type)
          group by extname, nspname order by extname
          """;

  private static final String MISSING_SCHEMA =
      """
      with written as (
        select coalesce(substring(
          current_setting('search_path') from '^\\s*("(?:[^"]|"")*"|[^,\\s]+)'), '') as text),
      wanted as (
        select case when text in ('$user', '"$user"') then current_user::text
          when text like '"%' then replace(substr(text, 2, length(text) - 2), '""', '"')
          else lower(text) end as name
        from written)
      select 'MISSING_SCHEMA', name, quote_ident(name),
        'The first schema of the path is missing or closed to the tenant, so names lead past it.',
        'Create it and grant usage on it, or name the tenant''s schema with withSchema.'
      from wanted where name is distinct from current_schema()
      """;

  private static final String WRITABLE_IN_LATER_SCHEMA =
      WITH
          + """
          select 'TABLE_WITHOUT_POLICY', relname, object,
            'It is later on the path than the tenant''s schema, so all tenants write the same rows.',
            'Move it into each tenant''s schema, or except it if it is meant to be shared.'
          from relation
          where nspname = any ((current_schemas(false))[2:]) and relkind in ('r', 'p', 'f')
            and pg_table_is_visible(oid) and not row_security_active(oid)
            and (has_any_column_privilege(oid, 'insert, update')
              or has_table_privilege(oid, 'delete'))
          order by object
          """;

  static final List<String> OF_ROWS =
      List.of(
          PRIVILEGED_LOGIN,
          OWNING_LOGIN,
          NO_ROW_SECURITY,
          OPEN_POLICY,
          OWNERS_VIEW,
          OWNERS_FUNCTION,
          EXTENSION_OFF_PATH);

  static final List<String> OF_SCHEMAS =
      List.of(MISSING_SCHEMA, WRITABLE_IN_LATER_SCHEMA, EXTENSION_OFF_PATH);

  /** Not findings, but what {@link IsolationFunctions} finds its own in. */
  static final String FUNCTIONS =
      WITH
          + """
          select proname, object, provolatile = 'i', pg_get_functiondef(oid) from routine
          where exists (select from routine where provolatile = 'i')
          order by object
          """;

  static final String RELATION_NAMES = WITH + "select distinct lower(relname) from relation";

  private IsolationQueries() {}
}
