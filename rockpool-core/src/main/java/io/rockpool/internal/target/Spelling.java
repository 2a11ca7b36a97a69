package io.rockpool.internal.target;

import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Locale;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Finds the name that a misspelt one was meant to be. */
public final class Spelling {
  static final int MAX_NAME_LENGTH = 40;

  private Spelling() {}

  /** Returns the nearest of the known names. Of equally near ones it takes the first in order. */
  public static String nearest(String name, Collection<String> known) {
    return Collections.min(
        new TreeSet<>(known), Comparator.comparingInt(each -> distance(name, each)));
  }

  /** Returns the name that a connection string's parameter is passed on under, if it has one. */
  public static @Nullable String driverName(String parameter) {
    return Parameters.isKnown(parameter) ? Parameters.get(parameter).key() : null;
  }

  /** Whether one name is likely to be a slip for the other. */
  public static boolean isClose(String name, String known) {
    return distance(name, known) <= Math.max(2, known.length() / 5);
  }

  /** Counts the characters to add, remove or replace, ignoring letter case. */
  private static int distance(String name, String known) {
    String a = name.substring(0, Math.min(name.length(), MAX_NAME_LENGTH)).toLowerCase(Locale.ROOT);
    String b = known.toLowerCase(Locale.ROOT);
    int[] row = new int[b.length() + 1];
    Arrays.setAll(row, j -> j);
    for (int i = 0; i < a.length(); i++) {
      int diagonal = row[0]++;
      for (int j = 0; j < b.length(); j++) {
        int replaced = diagonal + (a.charAt(i) == b.charAt(j) ? 0 : 1);
        diagonal = row[j + 1];
        row[j + 1] = Math.min(replaced, Math.min(row[j], diagonal) + 1);
      }
    }
    return row[b.length()];
  }
}
