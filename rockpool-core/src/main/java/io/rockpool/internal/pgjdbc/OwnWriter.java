package io.rockpool.internal.pgjdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rockpool.internal.pgjdbc.OwnAnswers.Due;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Writes one run of our own statements after another, and knows which of them the backend has
 * prepared. Needs the driver's lock.
 */
final class OwnWriter implements OwnStatements {
  private static final byte[] UNNAMED = {};

  /** A session needs a dozen. More come only as surveys find new things. */
  private static final int MOST_PREPARED = 64;

  private final Frames frames;
  private final OwnAnswers answers;

  /** The names of the prepared statements, by their SQL. */
  private final Map<String, byte[]> prepared = new HashMap<>();

  private final List<byte[]> forgotten = new ArrayList<>(0);

  /** Starts at random, so that no other session's backend has a statement of the same name. */
  private long lastName = ThreadLocalRandom.current().nextLong();

  private boolean keeps;
  private boolean amongDrivers;
  private boolean hasWritten;

  OwnWriter(Frames frames, OwnAnswers answers) {
    this.frames = frames;
    this.answers = answers;
  }

  /** Starts a run, which is {@code amongDrivers} if answers to the driver will come before it. */
  OwnWriter start(boolean amongDrivers) {
    this.amongDrivers = amongDrivers;
    if (prepared.size() > MOST_PREPARED) {
      forgetPrepared();
    }
    keeps = false;
    hasWritten = false;
    return this;
  }

  boolean hasWritten() {
    return hasWritten;
  }

  /** Ends a run that travels with the driver's messages, unless it is empty. */
  void end() {
    if (hasWritten) {
      frames.mark();
      answers.expect(Due.OWN_END);
    }
  }

  /** Has the next run close all that are prepared. After an error we cannot tell which are. */
  private void forgetPrepared() {
    forgotten.addAll(prepared.values());
    prepared.clear();
  }

  /** Starts a run that takes the place of one that has failed, and so has only one answer. */
  OwnWriter startAgain() {
    forgetPrepared();
    start(false).hasWritten = true;
    return this;
  }

  @Override
  public void keepPrepared(boolean keep) {
    keeps = keep;
  }

  @Override
  public void add(String sql, List<String> values) {
    open();
    byte[] name = keeps ? prepared.get(sql) : null;
    if (name == null) {
      name = keeps ? ("rockpool_" + Long.toHexString(++lastName)).getBytes(UTF_8) : UNNAMED;
      frames.parse(name, sql);
      if (keeps) {
        prepared.put(sql, name);
      } else if (sql.equals("DEALLOCATE ALL")) {
        prepared.clear();
      }
    }
    answers.dropsNotifications |= sql.equals("UNLISTEN *");
    frames.execute(name, values);
  }

  @Override
  public boolean addProbe() {
    // Describing a query would plan it, and take the snapshot of the borrower's transaction.
    byte[] name = prepared.get("COMMIT");
    if (name != null) {
      open();
      frames.describe(name);
    }
    return name != null;
  }

  private void open() {
    if (amongDrivers && !hasWritten) {
      frames.mark();
      answers.expect(Due.OWN_START);
    }
    if (!hasWritten && !amongDrivers && !forgotten.isEmpty()) {
      hasWritten = true;
      forgotten.forEach(this::close);
      forgotten.clear();
    }
    hasWritten = true;
  }

  void close(byte[] name) {
    open();
    frames.close(name);
    answers.expect(Due.OWN_END);
  }
}
