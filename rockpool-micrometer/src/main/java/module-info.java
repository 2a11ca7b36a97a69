import org.jspecify.annotations.NullMarked;

/** Rockpool's meters for Micrometer. */
@NullMarked
@SuppressWarnings({"requires-automatic", "requires-transitive-automatic"}) // Micrometer is one
module io.rockpool.micrometer {
  requires transitive io.rockpool;
  requires transitive micrometer.core;

  exports io.rockpool.micrometer;
}
