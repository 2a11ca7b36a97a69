package io.rockpool.testkit.mock;

import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.UUID;

/**
 * One client's named statements, under a pooler that names them by their text and prepares each
 * once on a backend. All clients then share its plan there. The client's lock guards this.
 */
final class SharedStatements {
  private static final String PREFIX = "PGBOUNCER_";
  private static final Parse END_OF_BATCH = new Parse("", false);

  /** The Parse message for the server, by the client's name for the statement. */
  private final Map<String, Message> known = new HashMap<>();

  private final Queue<Parse> unanswered = new ArrayDeque<>();

  /** A Parse on its way. The client must not see the answer to one that it did not send. */
  private record Parse(String name, boolean hidden) {}

  /** What the server gets in place of the client's message. */
  List<Message> toServer(Message message, Set<String> prepared) throws Refusal {
    char type = message.type();
    if (type == 'S' || type == 'Q') {
      unanswered.add(END_OF_BATCH);
    } else if (type == 'P') {
      return List.of(parse(message, prepared));
    } else if (type == 'B' && !message.string(1).isEmpty()) {
      return use(message, 1, "", prepared);
    } else if (type == 'D' && message.string(0).matches("S.+")) {
      return use(message, 0, "S", prepared);
    } else if (type == 'C' && message.string(0).matches("S.+")) {
      // The server knows no such name, and answers all the same.
      known.remove(message.string(0).substring(1));
    }
    return List.of(message);
  }

  private Message parse(Message message, Set<String> prepared) {
    String name = message.string(0);
    Message sent = message;
    if (!name.isEmpty()) {
      sent =
          message.withString(0, PREFIX + UUID.nameUUIDFromBytes(message.withString(0, "").bytes()));
      known.put(name, sent);
      if (!prepared.add(sent.string(0))) {
        // An empty statement gets the client its answer, at the right place among the others.
        sent = Message.of('P', PREFIX + UUID.randomUUID(), "", "", "");
      }
    }
    unanswered.add(new Parse(sent.string(0), false));
    return sent;
  }

  private List<Message> use(Message message, int index, String kind, Set<String> prepared)
      throws Refusal {
    Message parse = known.get(message.string(index).substring(kind.length()));
    if (parse == null) {
      throw new Refusal("08P01", "prepared statement did not exist");
    }
    Message renamed = message.withString(index, kind + parse.string(0));
    if (!prepared.add(parse.string(0))) {
      return List.of(renamed);
    }
    unanswered.add(new Parse(parse.string(0), true));
    return List.of(parse, renamed);
  }

  /** Follows a message of the server's, and tells whether the client is to get it. */
  @SuppressWarnings("ReferenceEquality") // an unnamed Parse is equal to the marker
  boolean passes(Message answer, Set<String> prepared) {
    if (answer.type() == '1') {
      return !unanswered.remove().hidden;
    } else if (answer.type() == 'Z') {
      // What is still unanswered has failed, or was skipped after an error.
      for (Parse lost = unanswered.remove(); lost != END_OF_BATCH; lost = unanswered.remove()) {
        prepared.remove(lost.name);
      }
    } else if (answer.type() == 'C' && answer.string(0).matches("(DISCARD|DEALLOCATE) ALL")) {
      prepared.clear();
      known.clear();
    }
    return true;
  }
}
