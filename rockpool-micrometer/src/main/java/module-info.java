import org.jspecify.annotations.NullMarked;

/** Rockpool's meters for Micrometer. */
@NullMarked
@SuppressWarnings("requires-automatic") // Micrometer has no module descriptor
module io.rockpool.micrometer {
  requires transitive io.rockpool;
  // Static, because the Spring Boot starter brings this module without Micrometer. Not transitive,
  // so that a module which binds the meters requires Micrometer itself, and has it at run time.
  requires static micrometer.core;

  exports io.rockpool.micrometer;
}
