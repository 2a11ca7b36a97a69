package io.rockpool.internal.survey;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.rockpool.internal.pgjdbc.DriverConnection;
import io.rockpool.internal.target.SessionSettings;
import io.rockpool.internal.target.Text;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What the sessions of one login have found out about their database. Thread-safe. */
public final class LoginFacts {
  /** How long DDL from outside the registry can go unnoticed. */
  public static final long LIFE = SECONDS.toNanos(10);

  private static final Logger LOG = LoggerFactory.getLogger("io.rockpool.PoolRegistry");

  /** However often the catalog changes, surveys that are slow take a twentieth of the time. */
  private static final int REST_PER_SURVEY = 20;

  private static final long QUICK_SURVEY = MILLISECONDS.toNanos(20);

  /** How long we expect more schemas to change, after one has from outside. */
  private static final long MIGRATION = MINUTES.toNanos(5);

  private static final int MOST_LATER_SCHEMAS = 32;
  private static final int MOST_ACCEPTED = 10_000;

  public final Changes changes;
  private final String name;
  private final Set<String> laterSchemas = ConcurrentHashMap.newKeySet(0);

  /** The namespaces that the server has taken, among those that it might have rejected. */
  private final Set<Namespace> accepted = ConcurrentHashMap.newKeySet(0);

  /** Whether a session has been able to write. */
  public volatile boolean everWritable;

  private volatile @Nullable Long migratingUntil;

  /** Whether a reset has met a function's prepared statement, which its body may not show. */
  private volatile boolean sawStatements;

  /**
   * Whether a reset's check has proved the findings wrong, so that they cannot serve any longer.
   */
  private volatile boolean refuted;

  /** Lets one survey run at a time, and guards all writes to the fields below. */
  private final ReentrantLock surveying = new ReentrantLock();

  private volatile Findings findings = Findings.NONE;
  private volatile boolean wasThorough;
  private volatile long surveyedAt;
  private volatile long restsUntil;
  private volatile int schemasSurveyed;
  private Findings.@Nullable Details lastDetails;
  private final Set<Finding> logged = EnumSet.noneOf(Finding.class);

  public LoginFacts(Changes changes, String name) {
    this.changes = changes;
    this.name = Text.printable(name);
  }

  public Findings findings() {
    return findings;
  }

  /** Whether the caller should run a {@link #survey}. While another does, the last one serves. */
  public boolean isSurveyDue(boolean thorough, long now) {
    return isLacking(thorough) || (isOld(now) && !surveying.isLocked());
  }

  private boolean isLacking(boolean thorough) {
    return findings.equals(Findings.NONE) || (thorough && !wasThorough) || refuted;
  }

  private boolean isOld(long now) {
    Findings last = findings;
    long version = changes.version();
    return now - restsUntil >= 0
        && (now - surveyedAt >= LIFE
            || last.isDistrusted()
            || (version != last.version && version != Changes.CHANGING)
            || (wasThorough && schemasSurveyed != laterSchemas.size()));
  }

  /** Surveys the database unless that has just been done, in about {@code nanos} at most. */
  public void survey(DriverConnection driver, boolean thorough, long now, long nanos)
      throws SQLException {
    long began = System.nanoTime();
    try {
      if (!surveying.tryLock(isLacking(thorough) ? nanos : 0, NANOSECONDS)) {
        if (isLacking(thorough)) {
          throw new SQLTransientConnectionException("The database's survey is late", "08001");
        }
        return;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new SQLTransientConnectionException("Interrupted during the survey", "57014", e);
    }
    try {
      if (isLacking(thorough) || isOld(now)) {
        Set<String> later = new TreeSet<>(laterSchemas);
        Survey survey = new Survey(driver, later, nanos - (System.nanoTime() - began));
        lastDetails = refuted ? null : lastDetails;
        Findings found = survey.run(thorough, lastDetails, changes);
        refuted = false;
        if (sawStatements) {
          found.found.putIfAbsent(Finding.PREPARES, "some function");
        }
        lastDetails = found.details != null ? found.details : lastDetails;
        long slowness = Math.max(0, System.nanoTime() - began - QUICK_SURVEY);
        restsUntil = now + (found.isDistrusted() ? LIFE : REST_PER_SURVEY * slowness);
        surveyedAt = now;
        schemasSurveyed = later.size();
        findings = found;
        wasThorough = thorough;
        for (Finding finding : found.found.keySet()) {
          if (logged.add(finding)) {
            LOG.warn("In {}, {}.", name, found.explain(finding));
          }
        }
      }
    } finally {
      surveying.unlock();
    }
  }

  /** Has the next survey cover these later schemas of a path. */
  public void watch(List<String> schemas) {
    if (!laterSchemas.containsAll(schemas) && laterSchemas.size() < MOST_LATER_SCHEMAS) {
      schemas.stream().limit(MOST_LATER_SCHEMAS).forEach(laterSchemas::add);
    }
  }

  public boolean isAccepted(Namespace namespace) {
    return namespace.isSurelyValid() || accepted.contains(namespace);
  }

  public void accept(Namespace namespace) {
    if (accepted.size() >= MOST_ACCEPTED) {
      accepted.clear();
    }
    accepted.add(namespace);
  }

  /** Learns from the server's message about a reset to these settings. */
  public void resetFailed(SessionSettings settings, String message) {
    accepted.remove(Namespace.of(settings));
    if (message.contains(Survey.LEFT_STATEMENTS)) {
      sawStatements = true;
    }
    if (message.contains(Survey.FAILED_CHECK)) {
      refuted = true;
    }
  }

  /** Notes that a change from outside has failed a prepared statement. */
  public void sawMigration(long now) {
    migratingUntil = now + MIGRATION;
  }

  public boolean isMigrating(long now) {
    Long until = migratingUntil;
    return until != null && now - until < 0;
  }
}
