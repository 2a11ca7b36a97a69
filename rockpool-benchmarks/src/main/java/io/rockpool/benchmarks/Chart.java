package io.rockpool.benchmarks;

import static io.rockpool.benchmarks.Markdown.number;

import com.google.errorprone.annotations.FormatMethod;
import io.rockpool.benchmarks.contenders.Tenancy;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** The README's bar chart. It brings its own background, so it reads on light and dark pages. */
final class Chart {
  private static final int WIDTH = 840;
  private static final int MARGIN = 24;
  private static final int BARS_X = 264;
  private static final int BARS_WIDTH = 300;
  private static final int BAR_PITCH = 20;
  private static final int GROUP_GAP = 14;
  private static final int HEADING_PITCH = 34;
  private static final int TOP = 104;
  private static final String INK = "#1f2328";
  private static final String FAINT = "#59636e";
  private static final List<String> COLOURS = List.of("#0b7285", "#e08a1e", "#9aa4af");
  private static final List<String> LEGEND =
      List.of("Rockpool", "Best peer at its best pool size", "Best peer at pool size 10");

  private final StringBuilder svg = new StringBuilder();

  private int y = TOP;

  private Chart() {}

  /** Draws the headline workloads among the standings, or all of them if none is. */
  static String draw(List<Standing> standings, String platform) {
    List<Standing> headline =
        standings.stream().filter(each -> Scenario.CHARTED.contains(each.scenario())).toList();
    return new Chart().page(headline.isEmpty() ? standings : headline, platform);
  }

  private String page(List<Standing> standings, String platform) {
    for (Tenancy tenancy : List.of(Tenancy.SCHEMAS, Tenancy.ROWS, Tenancy.LOGINS, Tenancy.SINGLE)) {
      section(
          tenancy,
          standings.stream().filter(each -> each.scenario().tenancy() == tenancy).toList());
    }
    // The frame comes first in the file, but its height is known only now.
    String sections = svg.toString();
    svg.setLength(0);
    int height = y + MARGIN + 8;
    String title = "Requests per second at the same connection budget";
    add(
        "<svg xmlns='http://www.w3.org/2000/svg' width='%1$d' height='%2$d' viewBox='0 0 %1$d %2$d'"
            + " role='img' font-family='Helvetica, Arial, sans-serif'>",
        WIDTH, height);
    add("<title>%s</title>", title);
    add(
        "<rect x='0.5' y='0.5' width='%d' height='%d' rx='8' fill='#fff' stroke='#d1d9e0'/>",
        WIDTH - 1, height - 1);
    text(MARGIN, 36, 18, INK, true, title);
    text(
        MARGIN,
        57,
        13,
        FAINT,
        false,
        "Longer is better. Each workload has its own scale. Peers over budget are left out.");
    int x = MARGIN;
    for (int i = 0; i < LEGEND.size(); i++) {
      bar(x, 74, 16, i);
      text(x + 22, 87, 13, INK, false, LEGEND.get(i));
      x += 50 + 7 * LEGEND.get(i).length();
    }
    svg.append(sections);
    text(MARGIN, height - 18, 12, FAINT, false, platform);
    return svg + "</svg>\n";
  }

  private void section(Tenancy tenancy, List<Standing> standings) {
    if (standings.isEmpty()) {
      return;
    }
    String heading =
        switch (tenancy) {
          case SCHEMAS -> "A schema per tenant, beside one pool that calls setSchema";
          case ROWS -> "Tenants in rows, beside one pool that sets and clears the tenant";
          case LOGINS -> "A login per tenant, as with a database each, beside a pool per tenant";
          case SINGLE -> "One connection string";
        };
    add("<path d='M%d %d.5H%d' stroke='#d1d9e0'/>", MARGIN, y, WIDTH - MARGIN);
    text(MARGIN, y + 22, 14, COLOURS.get(0), true, heading);
    y += HEADING_PITCH;
    standings.forEach(this::group);
  }

  private static String title(Scenario scenario) {
    if (!scenario.tenancy().shared() || !Scenario.CHARTED.contains(scenario)) {
      return scenario.name().replace('-', ' ');
    }
    return scenario.delay().isZero()
        ? "loopback"
        : scenario.delay().toMillis() + " ms per round trip";
  }

  private void group(Standing standing) {
    Workload workload = standing.scenario().workload();
    text(MARGIN, y + 13, 14, INK, true, title(standing.scenario()));
    String load =
        String.format(
            Locale.ROOT,
            "%,d tenants, %d threads, budget %d",
            workload.targets(),
            workload.threads(),
            workload.budget());
    text(MARGIN, y + 32, 12, FAINT, false, load);

    List<Optional<Row>> rows =
        List.of(standing.rockpool(), standing.best(), standing.bestAtUsualSize());
    double longest =
        rows.stream().flatMap(Optional::stream).mapToDouble(Row::rate).reduce(1, Math::max);
    for (int i = 0; i < rows.size(); i++) {
      if (rows.get(i).isPresent()) {
        Row row = rows.get(i).get();
        int length = (int) Math.max(1, Math.round(BARS_WIDTH * row.rate() / longest));
        String note =
            i > 0
                ? row.entrant().label()
                : standing
                    .best()
                    .map(best -> Markdown.ratio(standing.lead(best)) + " the best peer")
                    .orElse("");
        bar(BARS_X, y + i * BAR_PITCH, length, i);
        text(
            BARS_X + length + 8,
            y + i * BAR_PITCH + 13,
            13,
            INK,
            i == 0,
            number(row.rate()) + (note.isEmpty() ? "" : " (" + note + ")"));
      }
    }
    y += (rows.get(2).isPresent() ? 3 : 2) * BAR_PITCH + GROUP_GAP;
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
