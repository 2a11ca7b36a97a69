import org.jspecify.annotations.NullMarked;

/** A bounded registry of shared PostgreSQL pools. Start at {@code io.rockpool.PoolRegistry}. */
@NullMarked
// pgjdbc has no module descriptor, and the tenants and SSH modules are compiled after this one.
@SuppressWarnings({"requires-automatic", "module"})
module io.rockpool {
  requires transitive java.sql;
  requires transitive org.jspecify;
  requires static com.google.errorprone.annotations;
  requires com.github.benmanes.caffeine;
  requires jdk.net;
  requires org.postgresql.jdbc;
  requires org.slf4j;

  exports io.rockpool;
  exports io.rockpool.internal.target to
      io.rockpool.ssh;
  exports io.rockpool.internal.tls to
      io.rockpool.ssh;
  exports io.rockpool.internal.jdbc to
      io.rockpool.tenant;

  // pgjdbc instantiates our socket factories by name.

  opens io.rockpool.internal.pgjdbc to
      org.postgresql.jdbc;
}
