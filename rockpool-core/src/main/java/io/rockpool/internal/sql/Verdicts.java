package io.rockpool.internal.sql;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;

/** What one registry has learnt from SQL texts. Bounded and thread-safe, with no thread. */
public final class Verdicts {
  private static final int MAX_KEPT_LENGTH = 16 * 1024;
  private static final int MAX_KEPT_CHARS = 2 * 1024 * 1024;
  private static final int ENTRY_OVERHEAD_CHARS = 128;
  private static final int CHARS_PER_NAME = 40;

  /** Texts with no room for a secret. */
  private final Cache<String, Verdict> byText =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumWeight(MAX_KEPT_CHARS)
          .<String, Verdict>weigher((sql, verdict) -> sql.length() + weight(verdict))
          .build();

  /** All other texts, by identity and only for as long as the application holds them. */
  private final Cache<String, Verdict> byInstance =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .weakKeys()
          .maximumWeight(MAX_KEPT_CHARS)
          .<String, Verdict>weigher((sql, verdict) -> weight(verdict))
          .build();

  public Verdict of(String sql) {
    Verdict verdict = sql.length() <= MAX_KEPT_LENGTH ? byText.getIfPresent(sql) : null;
    if (verdict == null) {
      verdict = byInstance.getIfPresent(sql);
    }
    if (verdict == null) {
      verdict = Classifier.judge(sql);
      (mayKeep(sql, verdict) ? byText : byInstance).put(sql, verdict);
    }
    return verdict;
  }

  private static int weight(Verdict verdict) {
    return ENTRY_OVERHEAD_CHARS
        + CHARS_PER_NAME * (verdict.tables().size() + verdict.calls().size());
  }

  private static boolean mayKeep(String sql, Verdict verdict) {
    return verdict.secretFree() && sql.length() <= MAX_KEPT_LENGTH;
  }
}
