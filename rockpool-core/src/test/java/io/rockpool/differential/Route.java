package io.rockpool.differential;

import io.rockpool.testkit.Tenant;
import java.util.function.Predicate;

/**
 * How Rockpool reaches the server, and what can be asked of it that way. The bare driver and the
 * migrations from outside always go straight to the server.
 *
 * @param front the login as Rockpool is given it, which may lead to a pooler
 * @param topics which topics run
 * @param keepsSessions whether a borrower has one server session throughout. If not, as behind a
 *     pooler in transaction mode, borrowers leave nothing in the session and do not inspect it.
 */
record Route(Tenant front, Predicate<Topic> topics, boolean keepsSessions) {
  static Route direct(Tenant login) {
    return new Route(login, topic -> true, true);
  }
}
