module consumer.plain {
  requires io.rockpool;
  requires io.rockpool.micrometer;
  requires micrometer.core;
}
