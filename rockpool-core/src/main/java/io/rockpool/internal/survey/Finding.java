package io.rockpool.internal.survey;

/** Something in a database that selects a slower path, with what the log says about it. */
public enum Finding {
  STATEFUL_READ(
      "reading %s may set state, so reads are reset too, and read-only commits wait."
          + " If it only reads, declare its functions STABLE"),
  FALSELY_IMMUTABLE(
      "%s is IMMUTABLE but may read a setting or a table, so plans are dropped whenever a custom"
          + " setting changes. Declare it STABLE"),
  FOLDED_DOMAIN(
      "%s is IMMUTABLE but may read a setting, and a domain's check keeps its result while a backend"
          + " lives, so connections are not shared. Declare it STABLE"),
  FROZEN_TIME("%s has a literal such as 'now', so plans are dropped for each borrower. Call now()"),
  PREPARES(
      "%s makes or lists prepared statements, so every reset is a full one."
          + " Use EXECUTE with USING instead"),
  FOREIGN_TYPE(
      "%s declares a variable with a type from a tenant's schema, which a backend never forgets, so"
          + " schemas cannot share connections. Declare it as record, or give each schema the function"),
  COPIED_TYPE(
      "%s copies a column's type with %%TYPE, which a backend never forgets, so connections are replaced"
          + " after DDL. Name the type itself"),
  HIDEABLE(
      "%s lies in a later schema of a path, where a tenant's new one could hide it, so plans are"
          + " dropped whenever the tenant changes. Move it to a schema off the path, and qualify its name"),
  LOGIN_TRIGGER(
      "the login trigger %s sets up what no reset can, so connections are not shared, and each reset"
          + " costs a login. Put its settings on the role or in the string"),
  CACHED_SEQUENCE(
      "the sequence %s has a cache, which clearing currval would burn, so resets keep sequence"
          + " state. Set its CACHE to 1"),
  MANY_FUNCTIONS(
      "over %s functions would have to be checked for changes, so plans are dropped whenever a custom"
          + " setting changes, and a change of schema may be slower. Drop the functions that nothing"
          + " calls, and keep one copy of those that many schemas have"),
  WRAPPED_OIDS(
      "the server's OID counter, at %s, seems to have wrapped around or to be about to. No guard can then tell"
          + " new objects from old, so plans are dropped whenever the tenant changes. A dump restored"
          + " into a new cluster ends that"),
  HIDDEN_OIDS(
      "the login cannot call %s, which shows whether the OID counter has wrapped around, so plans are"
          + " dropped whenever the tenant changes. Grant that"),
  LINKS("%s can open sessions on other servers, so each return waits until they are closed"),
  NO_SET_CONFIG("the login may not execute %s, so connections are not shared. Grant that"),
  NO_RESET("the login may not execute %s, so each reset costs a login. Grant that"),
  UNANSWERED(
      "the catalog could not be read in time (%s), so the slowest paths are taken."
          + " Let the login read pg_catalog");

  final String message;

  Finding(String message) {
    this.message = message;
  }
}
