package io.rockpool.benchmarks;

import static io.rockpool.benchmarks.Markdown.number;
import static io.rockpool.benchmarks.Markdown.ratio;

import java.util.List;

/** One target, and how a run stands to it. A missing figure is "not measured", never "met". */
public record Verdict(String subject, String target, String outcome, String measured) {
  /** A ratio to {@code other} that must reach {@code floor}. */
  public static Verdict atLeast(
      String subject, double floor, String of, double lead, String other) {
    String target = "at least " + Double.toString(floor).replaceAll("\\.0$", "") + "x " + of;
    String measured = Double.isFinite(lead) ? ratio(lead) + " " + other : "-";
    return new Verdict(subject, target, outcome(lead - floor), measured);
  }

  static Verdict atMost(String subject, String target, double ours, double limit, String unit) {
    String measured = number(ours) + " against " + number(limit) + unit;
    return new Verdict(subject, target, outcome(limit - ours), measured);
  }

  private static String outcome(double margin) {
    return !Double.isFinite(margin) ? "not measured" : margin >= 0 ? "met" : "**missed**";
  }

  public static void tabulate(List<Verdict> verdicts, Markdown page) {
    if (verdicts.isEmpty()) {
      return;
    }
    page.paragraph("## Targets");
    page.table(
        List.of("Workload", "Target", "Result", "Measured"),
        verdicts.stream()
            .map(each -> List.of(each.subject, each.target, each.outcome, each.measured))
            .toList());
  }
}
