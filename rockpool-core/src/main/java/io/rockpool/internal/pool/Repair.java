package io.rockpool.internal.pool;

import io.rockpool.internal.pool.Request.Answer;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Restores the invariants after a step has thrown, which an {@code OutOfMemoryError} or a {@code
 * StackOverflowError} can make it do anywhere. Needs the lock.
 *
 * <p>It trusts only the known pools, the requests and the registry's list of slots, and computes
 * the rest from them. Waiters are told to ask again. If it throws too, it can simply run again.
 */
final class Repair {
  private Repair() {}

  static void run(State state) {
    Set<Slot> owned = new HashSet<>();
    for (Request request : state.requests) {
      if (request.answer == Answer.WAIT) {
        request.answer = Answer.ASK;
      } else if (request.answer == Answer.OPEN) {
        owned.add(request.slot());
      }
      state.waiters.wake(request);
    }
    // The list survives a failure below, when the registry's own is only partly refilled.
    if (state.slotsToRelink == null) {
      state.slotsToRelink = List.copyOf(state.total.slots);
    }
    List<Slot> slots = state.slotsToRelink;
    clear(state, slots);
    Set<Slot> successors = new HashSet<>();
    for (Slot slot : slots) {
      // A login that nobody is running may have left a connection, which the sweeps close.
      if (slot.state() == Slot.OPENING && !owned.contains(slot)) {
        slot.move(Slot.OPENING, Slot.CLOSING);
      } else if (slot.state() != Slot.GONE) {
        successors.add(slot.successor);
      }
    }
    for (Slot slot : slots) {
      if (!owned.contains(slot)) {
        slot.move(Slot.RESERVED, Slot.GONE);
      } else if (!successors.contains(slot)) {
        slot.move(Slot.RESERVED, Slot.OPENING);
      }
      if (slot.state() != Slot.GONE) {
        state.link(slot);
      }
    }
    state.requests.forEach(request -> request.pool.requests++);
    state.directory.rebuild();
    state.slotsToRelink = null;
  }

  private static void clear(State state, List<Slot> slots) {
    state.total.clear();
    state.waiters.clear();
    state.lending.scout = null;
    state.dispatcher.clear();
    state.published.pools.values().forEach(Repair::clear);
    // A closed registry no longer knows the pools of its last slots and requests.
    slots.forEach(slot -> clear(slot.pool));
    state.requests.forEach(request -> clear(request.pool));
    for (Server server : state.servers.all()) {
      server.budget.clear();
      for (LoginGate gate : server.gates.values()) {
        gate.queue.clear();
        gate.inFlight.clear();
        gate.waiting = 0;
        gate.scheduledIn = null;
      }
    }
  }

  private static void clear(Pool pool) {
    pool.slots = Supply.NONE;
    pool.waiters = null;
    pool.queued = null;
    pool.requests = 0;
    SharedLogin login = pool.login;
    if (login != null) {
      login.slots = Supply.NONE;
      login.waitingPools.clear();
      login.waiters.clear();
      login.hasWaiters = false;
    }
  }
}
