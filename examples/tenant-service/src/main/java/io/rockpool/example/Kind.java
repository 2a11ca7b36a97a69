package io.rockpool.example;

/** What a tenant has to itself. */
enum Kind {
  /** A database and a login. */
  DATABASE,
  /** A schema in the shared database. */
  SCHEMA,
  /** Only its rows of the shared tables. */
  ROWS
}
