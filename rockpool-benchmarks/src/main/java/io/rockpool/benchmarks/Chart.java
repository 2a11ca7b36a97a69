package io.rockpool.benchmarks;

import com.google.errorprone.annotations.FormatMethod;
import io.rockpool.benchmarks.contenders.Way;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * The README's chart of the ordinary application. It brings its own background, so it reads on
 * light and dark pages.
 */
final class Chart {
  private static final String TITLE = "An ordinary application: Rockpool against the best peer";
  private static final int WIDTH = 840;
  private static final int HEIGHT = 530;
  private static final int MARGIN = 24;

  /** Where the bars start, on loopback and over the network. */
  private static final List<Integer> COLUMNS = List.of(190, 490);

  private static final int PIXELS_PER_PEER = 125;
  private static final int BAR_PITCH = 19;
  private static final int ROW_PITCH = 50;
  private static final int TOP = 140;
  private static final int SECTION_PITCH = 3 * ROW_PITCH + 24;
  private static final String INK = "#1f2328";
  private static final String FAINT = "#59636e";
  private static final List<String> COLOURS = List.of("#0b7285", "#8fc7d1");
  private static final List<String> LEGEND =
      List.of("Rockpool at its best size", "Rockpool with its defaults");

  private final StringBuilder svg = new StringBuilder();

  private Chart() {}

  /** Draws those of the standings that are {@link Scenario#CHARTED}. */
  static String draw(List<Standing> standings, String platform) {
    Chart chart = new Chart();
    chart.frame(platform);
    standings.stream()
        .filter(each -> Scenario.CHARTED.contains(each.scenario()))
        .forEach(chart::bars);
    return chart.svg + "</svg>\n";
  }

  private void frame(String platform) {
    add(
        "<svg xmlns='http://www.w3.org/2000/svg' width='%1$d' height='%2$d' viewBox='0 0 %1$d %2$d'"
            + " role='img' font-family='Helvetica, Arial, sans-serif'>",
        WIDTH, HEIGHT);
    add("<title>%s</title>", TITLE);
    add(
        "<rect x='0.5' y='0.5' width='%d' height='%d' rx='8' fill='#fff' stroke='#d1d9e0'/>",
        WIDTH - 1, HEIGHT - 1);
    text(MARGIN, 36, 18, INK, true, TITLE);
    String scale =
        "Requests per second. The dashed line is the better of HikariCP and Agroal, at its best size.";
    text(MARGIN, 57, 13, FAINT, false, scale);
    for (int i = 0; i < LEGEND.size(); i++) {
      bar(MARGIN + 200 * i, 72, 16, i);
      text(MARGIN + 200 * i + 22, 85, 13, INK, false, LEGEND.get(i));
    }
    text(COLUMNS.get(0), TOP - 14, 14, INK, true, "Loopback, 16 threads");
    text(COLUMNS.get(1), TOP - 14, 14, INK, true, "1 ms per round trip, 4 threads");
    text(MARGIN, TOP - 14, 14, COLOURS.get(0), true, "JDBC");
    text(MARGIN, TOP + SECTION_PITCH - 14, 14, COLOURS.get(0), true, "Spring Data JPA");
    for (Scenario scenario : Scenario.CHARTED) {
      if (scenario.delay().isZero()) {
        String label =
            switch (scenario.tenancy()) {
              case ROWS -> "300 tenants in rows";
              case SCHEMAS -> "300 schemas";
              default -> "One URL";
            };
        text(MARGIN, y(scenario) + 22, 14, INK, false, label);
      }
    }
    text(MARGIN, HEIGHT - 18, 12, FAINT, false, platform);
  }

  private void bars(Standing standing) {
    int x = COLUMNS.get(standing.scenario().delay().isZero() ? 0 : 1);
    int y = y(standing.scenario());
    List<Optional<Row>> rows = List.of(standing.rockpool(), standing.byDefault());
    for (int i = 0; i < rows.size(); i++) {
      double lead = rows.get(i).map(standing::leadOverBest).orElse(Double.NaN);
      if (Double.isFinite(lead)) {
        int length = (int) Math.round(PIXELS_PER_PEER * lead);
        bar(x, y + i * BAR_PITCH, length, i);
        String figure = String.format(Locale.ROOT, "%.2fx", lead);
        int end = x + Math.max(length, PIXELS_PER_PEER);
        text(end + 8, y + i * BAR_PITCH + 13, 13, INK, i == 0, figure);
      }
    }
    add(
        "<path d='M%d %dv%d' stroke='#c2570c' stroke-width='2' stroke-dasharray='4 3'/>",
        x + PIXELS_PER_PEER, y - 5, 2 * BAR_PITCH + 8);
  }

  private static int y(Scenario scenario) {
    int row =
        switch (scenario.tenancy()) {
          case ROWS -> 1;
          case SCHEMAS -> 2;
          default -> 0;
        };
    return TOP + (scenario.way() == Way.JPA ? SECTION_PITCH : 0) + row * ROW_PITCH;
  }

  private void bar(int x, int y, int width, int series) {
    add(
        "<rect x='%d' y='%d' width='%d' height='16' rx='2' fill='%s'/>",
        x, y, width, COLOURS.get(series));
  }

  private void text(int x, int y, int size, String colour, boolean bold, String content) {
    add(
        "<text x='%d' y='%d' font-size='%d' fill='%s' font-weight='%s'>%s</text>",
        x, y, size, colour, bold ? "bold" : "normal", content);
  }

  @FormatMethod
  private void add(String element, Object... values) {
    svg.append(String.format(Locale.ROOT, element, values)).append('\n');
  }
}
