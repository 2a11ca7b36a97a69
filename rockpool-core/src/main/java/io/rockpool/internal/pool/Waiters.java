package io.rockpool.internal.pool;

import java.util.ArrayDeque;
import java.util.List;

/** One pool's queue, oldest first. Never empty while a pool refers to it. Needs the lock. */
final class Waiters {
  private final ArrayDeque<Request> queue = new ArrayDeque<>(4);

  void add(Request request) {
    // A caller that is back from a refused login, or from fetching its password, keeps its turn.
    if (!queue.isEmpty() && request.asked > 1) {
      queue.addFirst(request);
    } else {
      queue.addLast(request);
    }
  }

  void remove(Request request) {
    queue.remove(request);
  }

  Request first() {
    return queue.getFirst();
  }

  int size() {
    return queue.size();
  }

  List<Request> copy() {
    return List.copyOf(queue);
  }

  long longestWait(long now) {
    return now - first().since;
  }
}
