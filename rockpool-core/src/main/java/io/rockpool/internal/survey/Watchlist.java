package io.rockpool.internal.survey;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeSet;

/**
 * The functions that a guard watches: some that the survey has seen, and all newer ones. They are
 * kept as ranges of OIDs, since the server reads an index's next entry far faster than it looks one
 * up. Every number is parsed, since it comes from the server and goes into SQL.
 */
final class Watchlist {
  private static final long LAST_OID = 0xFFFF_FFFFL;

  private record Range(long first, long last) {}

  private final List<Range> ranges = new ArrayList<>();
  private final Set<Long> xmins = new TreeSet<>();

  /**
   * @param newest the highest OID of a function that the survey has seen
   * @param rows in the order of OIDs: a function's OID, its xmin and the OID of the next function
   */
  Watchlist(long newest, List<List<String>> rows) {
    for (List<String> row : rows) {
      add(Long.parseLong(row.get(0)), Long.parseLong(row.get(2)) - 1);
      xmins.add(Long.parseLong(row.get(1)));
    }
    add(newest + 1, LAST_OID);
  }

  private void add(long first, long last) {
    int end = ranges.size() - 1;
    if (end >= 0 && ranges.get(end).last + 1 == first) {
      ranges.set(end, new Range(ranges.get(end).first, last));
    } else {
      ranges.add(new Range(first, last));
    }
  }

  /** Returns a VALUES list of each range's first and last OID. */
  String ranges() {
    StringJoiner values = new StringJoiner(", ", "VALUES ", "");
    ranges.forEach(
        range -> values.add("('%s'::oid, '%s'::oid)".formatted(range.first, range.last)));
    return values.toString();
  }

  /** A function that is new, or has been replaced since, has none of these. */
  String xmins() {
    return xmins.stream().map(String::valueOf).collect(joining(","));
  }
}
