package io.rockpool.internal.session;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Turns the rows of a {@link ProofLookup} into proofs.
 *
 * <p>Each row is an edge between two nodes, and a node is a letter and a number: {@code n} is a
 * name that we asked for, {@code r} a relation that is read, {@code w} one that is written, {@code
 * t} a type, {@code f} a function, and {@code x0} is whatever can change the session. An edge from
 * {@code o} and some symbols is an operator or a cast. A name is plain if it has no path to {@code
 * x0}.
 *
 * <p>A name or an operator that depends on the schema path has a number in front, for the
 * <em>place</em> where it was found. Place 0 is the session's own path. The others are single
 * schemas, which the paths of the lookup's other namespaces are made of.
 */
final class CatalogGraph {
  static final String EVERYWHERE = "";
  static final String OWN_PATH = "0";

  private static final String RISK = "x0";

  /** A node that a text can spell: its place, and then a name's number or an operator's symbols. */
  private static final Pattern SPELLED = Pattern.compile("(\\d*)(?:n(\\d+)|o(.*))");

  /** An object that a name leads straight to, or else an operator with these symbols. */
  private record Found(@Nullable Name name, int symbols, String object) {}

  private final Map<String, List<Found>> foundByPlace = new HashMap<>();
  private final Set<String> risky = new HashSet<>();
  private int edgesOfNames;

  /** {@code names} are in the order in which they were asked for. */
  CatalogGraph(List<String> edges, List<Name> names) {
    Map<String, List<String>> sources = new HashMap<>();
    edgesOfNames = edges.size();
    for (String edge : edges) {
      int space = edge.indexOf(' ');
      String source = edge.substring(0, space);
      String target = edge.substring(space + 1);
      Matcher spelled = SPELLED.matcher(source);
      if (!spelled.matches()) {
        sources.computeIfAbsent(target, node -> new ArrayList<>()).add(source);
        continue;
      }
      List<Found> found = foundByPlace.computeIfAbsent(spelled.group(1), at -> new ArrayList<>());
      if (spelled.group(2) != null) {
        found.add(new Found(names.get(Integer.parseInt(spelled.group(2))), 0, target));
      } else {
        found.add(new Found(null, Names.symbolsOf(spelled.group(3)), target));
        edgesOfNames--;
      }
    }
    Deque<String> todo = new ArrayDeque<>(List.of(RISK));
    while (!todo.isEmpty()) {
      sources.getOrDefault(todo.pop(), List.of()).stream().filter(risky::add).forEach(todo::push);
    }
  }

  /** Leaves out the edges from operators and casts, which mostly lie in one schema for all. */
  int edgesOfNames() {
    return edgesOfNames;
  }

  /** The proof for a namespace that sees these places. */
  Proof proofFor(List<String> places, Set<Name> asked, Stamp stamp) {
    Set<Name> riskyNames = new HashSet<>();
    Set<Integer> riskySymbols = new HashSet<>();
    Set<String> objects = new HashSet<>();
    for (String place : places) {
      for (Found found : foundByPlace.getOrDefault(place, List.of())) {
        objects.add(found.object());
        boolean isRisky = risky.contains(found.object());
        if (isRisky && found.name() != null) {
          riskyNames.add(found.name());
        } else if (isRisky) {
          riskySymbols.add(found.symbols());
        }
      }
    }
    // The hashes are scrambled, because those of neighbouring OIDs could cancel out in a sum.
    long meaning =
        objects.stream().mapToLong(each -> new SplittableRandom(each.hashCode()).nextLong()).sum();
    return new Proof(asked, Set.copyOf(riskyNames), List.copyOf(riskySymbols), meaning, stamp);
  }
}
