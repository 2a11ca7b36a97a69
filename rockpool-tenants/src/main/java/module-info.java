/** The current tenant and its database, for any framework. */
module io.rockpool.tenant {
  requires transitive io.rockpool;
  requires com.github.benmanes.caffeine;
  requires org.slf4j;

  exports io.rockpool.tenant;
}
