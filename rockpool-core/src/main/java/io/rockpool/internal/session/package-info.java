/**
 * What a borrower can leave in a server session, and the reset that clears it.
 *
 * <h2>The invariant</h2>
 *
 * <p><b>A statement runs with its own target's settings, and with nothing that another target left
 * behind.</b> {@code Handover} owns this, and it holds for three reasons.
 *
 * <ol>
 *   <li>Every byte that the driver writes passes the {@code Pipeline}, which first asks {@code
 *       Reset} what is owed. It does so under the driver's lock, as does anyone who sends ahead.
 *   <li>A reset is owed whenever the target that holds the session is not the one that it was last
 *       reset for. That comparison has no timer, count or cache in it. A switch is no mechanism of
 *       its own: it is the reset, with other values.
 *   <li>The reset commits by itself, so no rollback undoes it, and the server skips the borrower's
 *       statement if it fails. A Sync would end that skipping, so what follows one is held back
 *       until the reset has been answered.
 * </ol>
 *
 * <h2>Within one target</h2>
 *
 * <p>The {@code Tracker} notes what each borrower does, and {@code Session} turns that into what is
 * owed. Anything ordinary owes the <em>light</em> reset, which keeps prepared statements and
 * travels with the next statement. What plans or the driver remember owes the <em>full</em> one,
 * which also drops statements and plans, and which the return waits for. Only plain reads owe
 * nothing, and only in a database where reading cannot set state.
 *
 * <h2>What a reset cannot clear</h2>
 *
 * <p>A plan can hold the result of a function that is falsely {@code IMMUTABLE}, or a table that a
 * new one has hidden since. A compiled PL/pgSQL function holds the types that it declares. The
 * {@code Survey} looks for such things once per login, and each {@code Finding} selects a slower
 * path that is right. An unanswered question takes the safe answer.
 *
 * <p>A survey can be out of date. So the reset between two tenants has a <em>guard</em>, which
 * fails if the database's functions are not the ones that were surveyed. The borrower's statement
 * is then sent again, behind a reset that trusts no plan.
 *
 * <h2>Behind a pooler</h2>
 *
 * <p>There a backend may serve anyone between two transactions. The session itself then has no
 * tenant. Each transaction starts with a reset, and the {@code Carrier} gives it local settings.
 *
 * <h2>Threads</h2>
 *
 * <p>The thread that takes a connection from the pool begins its session, the borrower's calls feed
 * the tracker, and the thread that returns it cleans it. The pool's hand-over orders those. The
 * housekeeper and the {@code CommitTimer} may send what is owed at any time. They never change the
 * target, so all that they can do is pay a debt early.
 */
@NullMarked
package io.rockpool.internal.session;

import org.jspecify.annotations.NullMarked;
