package io.rockpool.micrometer;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import io.rockpool.RegistryStats;
import io.rockpool.RegistryStats.Totals;
import java.time.Duration;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;

/** Registers meters named {@code rockpool.*} that read from one shared snapshot. */
record Meters(MeterRegistry registry, SharedSnapshot snapshot, Tags tags) {
  private static final String PREFIX = "rockpool.";

  Meters tagged(String key, String value) {
    return new Meters(registry, snapshot, tags.and(key, value));
  }

  void gauge(String name, String description, ToDoubleFunction<RegistryStats> figure) {
    Gauge.builder(PREFIX + name, snapshot, snapshot.reader(figure))
        .description(description)
        .tags(tags)
        .register(registry);
  }

  void timeGauge(String name, String description, Function<RegistryStats, Duration> figure) {
    var time = snapshot.reader(stats -> seconds(figure.apply(stats)));
    TimeGauge.builder(PREFIX + name, snapshot, SECONDS, time)
        .description(description)
        .tags(tags)
        .register(registry);
  }

  void counter(String name, String description, ToDoubleFunction<Totals> total) {
    var count = snapshot.reader(stats -> total.applyAsDouble(stats.totals()));
    FunctionCounter.builder(PREFIX + name, snapshot, count)
        .description(description)
        .tags(tags)
        .register(registry);
  }

  void timer(
      String name,
      String description,
      ToLongFunction<Totals> events,
      Function<Totals, Duration> time) {
    var count = snapshot.reader(stats -> (double) events.applyAsLong(stats.totals()));
    var sum = snapshot.reader(stats -> seconds(time.apply(stats.totals())));
    FunctionTimer.builder(PREFIX + name, snapshot, s -> (long) count.applyAsDouble(s), sum, SECONDS)
        .description(description)
        .tags(tags)
        .register(registry);
  }

  // The waits of thousands of threads add up to more nanoseconds than a long holds within weeks.
  private static double seconds(Duration time) {
    return time.toSeconds() + time.toNanosPart() / 1e9;
  }
}
