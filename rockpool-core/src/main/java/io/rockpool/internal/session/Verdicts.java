package io.rockpool.internal.session;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.rockpool.internal.session.Classifier.Verdict;

/** What one registry has learnt from SQL texts. Bounded and thread-safe, with no thread. */
public final class Verdicts {
  private static final int MAX_KEPT_LENGTH = 16 * 1024;
  private static final int MAX_KEPT_CHARS = 2 * 1024 * 1024;
  private static final int ENTRY_OVERHEAD_CHARS = 128;
  private static final int MAX_INSTANCES = 4096;

  /** Texts with no room for a secret. */
  private final Cache<String, Verdict> byText =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumWeight(MAX_KEPT_CHARS)
          .<String, Verdict>weigher((sql, verdict) -> sql.length() + ENTRY_OVERHEAD_CHARS)
          .build();

  /** All other texts, by identity and only for as long as the application holds them. */
  private final Cache<String, Verdict> byInstance =
      Caffeine.newBuilder().executor(Runnable::run).weakKeys().maximumSize(MAX_INSTANCES).build();

  private final SchemaChanges schemaChanges = new SchemaChanges();

  Verdict of(String sql) {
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

  static boolean mayKeep(String sql, Verdict verdict) {
    return verdict.secretFree() && sql.length() <= MAX_KEPT_LENGTH;
  }

  SchemaChanges schemaChanges() {
    return schemaChanges;
  }
}
