package io.rockpool.testkit.mock;

import io.rockpool.testkit.mock.Imitation.Habit;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One client of a {@link MockPooler}. One thread passes its messages on, and while it has a backend
 * another passes the answers back. Neither holds the lock while it waits for the client.
 */
final class Client {
  private final MockPooler pooler;
  private final Imitation imitation;
  private final Wire wire;
  private final Login login;

  // The lock of this object guards the rest, and the login's applied settings.
  private final SharedStatements statements = new SharedStatements();
  private @Nullable Backend backend;

  /** How many ReadyForQuery messages the server still owes. */
  private int owed;

  /** Whether messages have gone out since the last one that asks for a ReadyForQuery. */
  private boolean inBatch;

  Client(MockPooler pooler, Imitation imitation, Wire wire, Login login) {
    this.pooler = pooler;
    this.imitation = imitation;
    this.wire = wire;
    this.login = login;
  }

  /** Returns when the client has left. */
  void serve(int secret) throws IOException {
    try {
      welcome(secret);
      for (Message message = wire.read(); message.type() != 'X'; message = wire.read()) {
        forward(message);
      }
    } finally {
      synchronized (this) {
        if (backend != null) {
          backend.wire.close();
        }
      }
    }
  }

  private synchronized void welcome(int secret) throws IOException {
    Backend first = pooler.take(login);
    first.apply(login.applied());
    Map<String, String> statuses = new LinkedHashMap<>(first.reported);
    statuses.forEach(this::follow);
    if (login.applied().containsKey("search_path")) {
      statuses.putIfAbsent("search_path", login.applied().get("search_path"));
    }
    wire.write(Message.ofInts('R', 0));
    for (Map.Entry<String, String> status : statuses.entrySet()) {
      wire.write(Message.of('S', status.getKey(), status.getValue()));
    }
    wire.write(Message.ofInts('K', pooler.processId(first, secret), secret));
    if (pooler.isPooling()) {
      // A real pooler answers a login from memory, and sets nothing on a backend until a query.
      first.forgetPath();
      pooler.free(login, first);
    } else {
      attach(first);
    }
    wire.send(new Message('Z', "I"));
  }

  private void follow(String reported, String value) {
    String name = reported.toLowerCase(Locale.ROOT);
    if (imitation.follows(name)) {
      login.applied().put(name, value);
    }
  }

  private void attach(Backend taken) {
    backend = taken;
    pooler.inBackground(
        () -> {
          try {
            passAnswers(taken);
          } catch (IOException | RuntimeException e) {
            wire.close();
            throw e;
          }
        });
  }

  private void forward(Message message) throws IOException {
    boolean endsBatch = "SQF".indexOf(message.type()) >= 0;
    List<Message> outgoing = List.of(withoutDiscard(message));
    Backend current;
    synchronized (this) {
      current = backend;
      if (current == null) {
        current = pooler.take(login);
        current.apply(login.applied());
        attach(current);
      }
      if (imitation.has(Habit.SHARES_STATEMENTS)) {
        outgoing = statements.toServer(outgoing.get(0), current.prepared);
      }
      owed += endsBatch ? 1 : 0;
      // The data of a COPY belongs to the query that began it.
      inBatch = !endsBatch && ("dcf".indexOf(message.type()) < 0 || inBatch);
    }
    for (Message each : outgoing) {
      current.wire.write(each);
    }
    if (endsBatch || wire.isQuiet()) {
      current.wire.flush();
    }
  }

  private Message withoutDiscard(Message message) {
    int text = "QP".indexOf(message.type());
    return imitation.has(Habit.ANSWERS_DISCARD)
            && text >= 0
            && message.string(text).matches("(?i)\\s*discard\\s+\\w+[\\s;]*")
        ? message.withString(text, "UNLISTEN nothing")
        : message;
  }

  /** Returns when the backend is free again. */
  private void passAnswers(Backend from) throws IOException {
    boolean freed = false;
    while (!freed) {
      Message answer = from.read();
      boolean passes;
      synchronized (this) {
        passes =
            !imitation.has(Habit.SHARES_STATEMENTS) || statements.passes(answer, from.prepared);
        if (answer.type() == 'S') {
          follow(answer.string(0), answer.string(1));
        }
        owed -= answer.type() == 'Z' ? 1 : 0;
        freed = answer.equals(new Message('Z', "I")) && owed == 0 && !inBatch && pooler.isPooling();
        if (freed) {
          // The next backend's answers must not overtake this one.
          wire.write(answer);
          backend = null;
          pooler.free(login, from);
        }
      }
      if (passes && !freed) {
        wire.write(answer);
      }
      if (freed || from.wire.isQuiet()) {
        wire.flush();
      }
    }
  }

  synchronized void cancel() throws IOException {
    if (backend != null) {
      backend.cancel();
    }
  }
}
