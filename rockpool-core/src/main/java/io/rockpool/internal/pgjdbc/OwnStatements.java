package io.rockpool.internal.pgjdbc;

import java.util.List;

/** Takes statements of ours, which run in their order and whose results nobody sees. */
public interface OwnStatements {
  /** The values are bound to {@code $1}, {@code $2} and so on, and are in no statement's text. */
  void add(String sql, List<String> values);

  default void add(String sql) {
    add(sql, List.of());
  }

  /** Says whether the statements that follow stay prepared on the server. At first they do not. */
  default void keepPrepared(boolean keep) {}

  /**
   * Adds a message that fails on any backend but the one that has our prepared statements, and has
   * no other effect. Returns false if none is prepared.
   */
  default boolean addProbe() {
    return false;
  }
}
