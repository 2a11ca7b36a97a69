import org.jspecify.annotations.NullMarked;

/** A bounded registry of shared PostgreSQL pools. Start at {@code io.rockpool.PoolRegistry}. */
@NullMarked
@SuppressWarnings("requires-automatic") // pgjdbc has no module descriptor
module io.rockpool {
  requires transitive java.sql;
  requires transitive org.jspecify;
  requires com.github.benmanes.caffeine;
  requires org.postgresql.jdbc;
  requires org.slf4j;

  exports io.rockpool;

  // pgjdbc instantiates our socket factories and password callback by name.
  opens io.rockpool.target to
      org.postgresql.jdbc;
  opens io.rockpool.postgres to
      org.postgresql.jdbc;
}
