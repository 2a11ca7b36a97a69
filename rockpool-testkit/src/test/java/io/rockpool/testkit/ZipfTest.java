package io.rockpool.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import org.junit.jupiter.api.Test;

class ZipfTest {
  @Test
  void drawsFollowTheWeightsAndTheSeed() {
    int[] counts = draw(1);
    // The weights 1, 1/2 and 1/3 are 6, 3 and 2 elevenths.
    assertThat(counts[0]).isCloseTo(60_000, within(600));
    assertThat(counts[1]).isCloseTo(30_000, within(600));
    assertThat(counts[2]).isCloseTo(20_000, within(600));
    assertThat(counts).isEqualTo(draw(1)).isNotEqualTo(draw(2));
  }

  private static int[] draw(long seed) {
    Zipf zipf = new Zipf(3, 1, seed);
    int[] counts = new int[3];
    for (int i = 0; i < 110_000; i++) {
      counts[zipf.next()]++;
    }
    return counts;
  }
}
