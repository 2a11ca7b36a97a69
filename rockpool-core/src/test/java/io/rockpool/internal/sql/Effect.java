package io.rockpool.internal.sql;

/** The reset that the classifier asks for after a text. */
enum Effect {
  NONE,
  LIGHT,
  FULL;

  static Effect of(Verdict verdict) {
    int activity = verdict.activity();
    if ((activity & Activity.NEEDS_FULL_RESET) != 0) {
      return FULL;
    }
    return (activity & Activity.NEEDS_RESET) != 0 ? LIGHT : NONE;
  }
}
