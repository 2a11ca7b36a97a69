/** The current tenant and its database, for any framework. */
module io.rockpool.tenant {
  requires transitive io.rockpool;
  requires com.github.benmanes.caffeine;

  exports io.rockpool.tenant;
}
