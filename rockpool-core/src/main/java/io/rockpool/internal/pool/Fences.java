package io.rockpool.internal.pool;

import io.rockpool.internal.pool.Request.Answer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** Stops work on a database that is being drained, or on everything. Needs the lock. */
final class Fences {
  private final List<Fence> raised = new ArrayList<>();
  private final Directory directory;
  private final Dispatcher dispatcher;

  /** Also read without the lock. */
  volatile boolean closed;

  Fences(Directory directory, Dispatcher dispatcher) {
    this.directory = directory;
    this.dispatcher = dispatcher;
  }

  boolean cover(Pool pool) {
    return !raised.isEmpty() && raised.stream().anyMatch(fence -> fence.covers(pool));
  }

  List<Slot> raise(Fence fence) {
    raised.add(fence);
    return stop(fence::covers, Answer.DRAINING);
  }

  boolean tryRetire(Fence fence) {
    if (dispatcher.total.slots.stream().anyMatch(slot -> fence.covers(slot.pool))) {
      return false;
    }
    for (Pool pool : directory.byKey.values()) {
      if (fence.covers(pool)) {
        directory.unlist(pool);
        directory.removeIfEmpty(pool);
      }
    }
    return true;
  }

  void lift(Fence fence) {
    raised.remove(fence);
  }

  List<Slot> close() {
    closed = true;
    List<Slot> toClose = stop(pool -> true, Answer.CLOSED);
    directory.byKey.values().forEach(directory::unlist);
    directory.byKey.clear();
    return toClose;
  }

  private List<Slot> stop(Predicate<Pool> which, Answer answer) {
    for (Pool pool : directory.byKey.values()) {
      if (which.test(pool)) {
        pool.pins.seal();
        dispatcher.answerAll(pool, request -> true, answer, null);
      }
    }
    return dispatcher.total.doom(slot -> which.test(slot.pool));
  }
}
