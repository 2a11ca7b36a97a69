/**
 * The pool as a state machine. It decides, and its caller acts: nothing here does I/O, touches JDBC
 * or reads a clock of its own, so tests and benchmarks can drive it step by step. {@link
 * io.rockpool.internal.pool.Pools} is the only way in.
 *
 * <h2>Glossary</h2>
 *
 * <ul>
 *   <li>A <b>pool</b> holds one target's connections, handles and waiters. It is <b>admitted</b>
 *       while it counts against {@code maxPools}, and <b>active</b>, which rules out eviction,
 *       while it has a borrower, a request or a handle.
 *   <li>A <b>slot</b> is the right to have one physical connection. It counts against its pool's
 *       size and two <b>budgets</b>, its server's and the registry's.
 *   <li>A <b>request</b> is a caller that found no pool or no idle connection. It gets a series of
 *       answers, such as "wait" or "log in", and is a <b>waiter</b> while it is queued.
 *   <li>A <b>scout</b> is a waiter that has been woken, or soon wakes, for an idle connection,
 *       which a running caller may take first.
 *   <li>A <b>victim</b> is a connection that is closed so that another pool can log in. The new
 *       slot is its <b>successor</b>.
 *   <li>A <b>shared</b> connection has logged in with neutral session settings, and can <b>move</b>
 *       to any pool of its login. It gets a new slot there. A <b>supply</b> is the slots that serve
 *       the same callers: a pool's, or a shared login's.
 *   <li>A <b>gate</b> paces the logins on one route to a server, and queues the pools that wait for
 *       one. A login on a route that has not completed one yet is a <b>trial</b>.
 *   <li>A <b>retired</b> connection is closed when it is next idle, and never borrowed again.
 *   <li>A <b>pin</b> counts an open handle, and a <b>fence</b> refuses work during a drain.
 * </ul>
 *
 * <h2>A slot's states</h2>
 *
 * <pre>{@code
 * RESERVED -> OPENING -> BORROWED <-> IDLE
 *                 \---------+----------+---> CLOSING -> GONE
 * }</pre>
 *
 * <p>A slot is RESERVED while its victim closes and OPENING during the login. It stays CLOSING
 * until the backend has exited, so the server never sees more connections than the budget. Whoever
 * moves a slot to CLOSING must close the connection and report that. The exception is a move, which
 * takes the old slot through CLOSING to GONE in one step and leaves its connection open.
 *
 * <h2>The lock</h2>
 *
 * <p>One lock guards {@code State} and all that is reached through it. A step receives the state
 * only while it holds the lock, which Error Prone checks. No step blocks, and waiters are woken
 * after the lock is released. A step that throws may leave the state half changed, so the next one
 * first runs {@code Repair}.
 *
 * <h2>The steps that take no lock</h2>
 *
 * <ul>
 *   <li><b>Borrowing</b> moves a slot from IDLE to BORROWED. Every move out of either state is a
 *       compare-and-set, so a borrower, an eviction and a drain cannot both win a slot. A slot
 *       never changes its pool, so a late borrower cannot win a connection that has moved.
 *   <li><b>Returning</b> makes the slot IDLE and then reads the flags that say whether anyone else
 *       wants it. A waiter or a drain sets its flag and then looks for idle slots. Both are
 *       volatile, so at least one of the two sees the other and finishes the job under the lock.
 *   <li><b>Pinning</b> counts the handle and then checks that the batch of pins is still open. An
 *       eviction closes the batch and then counts. Either the eviction sees the handle, or the
 *       handle backs out and asks under the lock.
 *   <li><b>Statistics</b> are plain fields of the slot, written by its borrower. Others read them
 *       only to rank connections, where a stale value does no harm.
 * </ul>
 */
@NullMarked
package io.rockpool.internal.pool;

import org.jspecify.annotations.NullMarked;
