/** The current tenant and its database, for any framework. */
// Micrometer's context propagation has no module descriptor.
@SuppressWarnings("requires-automatic")
module io.rockpool.tenant {
  requires transitive io.rockpool;
  requires static context.propagation;
  requires static kotlin.stdlib;
  requires static kotlinx.coroutines.core;
  requires com.github.benmanes.caffeine;
  requires org.slf4j;

  exports io.rockpool.tenant;
}
