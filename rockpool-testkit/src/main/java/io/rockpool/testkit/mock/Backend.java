package io.rockpool.testkit.mock;

import io.rockpool.testkit.Tenant;
import io.rockpool.testkit.mock.Imitation.Habit;
import java.io.IOException;
import java.net.Socket;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A session on the server. It serves one client at a time, whose lock guards it, and nobody reads
 * it while it is free.
 */
final class Backend {
  private static final int PROTOCOL_3_0 = 3 << 16;
  private static final int CANCEL_REQUEST = 80877102;

  final Wire wire;

  /** What the server has reported, by its own spelling of the names. */
  final Map<String, String> reported = new LinkedHashMap<>();

  /** The names of the statements that the pooler has prepared here. */
  final Set<String> prepared = ConcurrentHashMap.newKeySet();

  /** The values that the pooler takes the session to have, which may be wrong. */
  private final Map<String, String> believed = new HashMap<>();

  private final Imitation imitation;
  private final int port;
  private Message key = Message.ofInts('K', 0, 0);

  Backend(int port, Map<String, String> parameters, Imitation imitation) throws IOException {
    this.port = port;
    this.imitation = imitation;
    wire = dial();
    StringBuilder packet = new StringBuilder(Message.ofInts(Message.STARTUP, PROTOCOL_3_0).body());
    parameters.forEach((name, value) -> packet.append(name + '\0' + value + '\0'));
    exchange(new Message(Message.STARTUP, packet + "\0"));
  }

  @SuppressWarnings("AddressSelection") // a literal is one address
  private Wire dial() throws IOException {
    return new Wire(new Socket(Tenant.HOST, port));
  }

  void forgetPath() throws IOException {
    if (believed.remove("search_path") != null) {
      exchange(Message.of('Q', "RESET search_path"));
    }
  }

  int pid() {
    return key.intAt(0);
  }

  void cancel() throws IOException {
    try (Wire other = dial()) {
      other.send(Message.ofInts(Message.STARTUP, CANCEL_REQUEST, pid(), key.intAt(4)));
    }
  }

  /** Gives the session a client's settings, where it is believed to have others. */
  void apply(Map<String, String> wanted) throws IOException {
    List<String> commands = new ArrayList<>();
    for (String name : Set.copyOf(believed.keySet())) {
      if (imitation.has(Habit.RESETS_WHAT_OTHERS_SET) && !wanted.containsKey(name)) {
        believed.remove(name);
        commands.add("RESET " + name);
      }
    }
    wanted.forEach(
        (name, value) -> {
          if (!value.equals(believed.put(name, value))) {
            // A path is a list that is quoted already. An empty one thus makes a syntax error.
            String quoted =
                name.equals("search_path") ? value : "'" + value.replace("'", "''") + "'";
            commands.add("SET " + name + "=" + quoted);
          }
        });
    if (!commands.isEmpty()) {
      try {
        exchange(Message.of('Q', String.join(";", commands)));
      } catch (Refusal e) {
        throw new Refusal("08P01", "invalid server parameter");
      }
    }
  }

  /** Reads the server's next message, and notes the settings that it reports. */
  Message read() throws IOException {
    Message message = wire.read();
    if (message.type() == 'S') {
      String name = message.string(0).toLowerCase(Locale.ROOT);
      if (name.equals("search_path") && imitation.has(Habit.HIDES_SEARCH_PATH)) {
        return read();
      }
      reported.put(message.string(0), message.string(1));
      if (imitation.follows(name)) {
        believed.put(name, message.string(1));
      }
    }
    return message;
  }

  /** Sends a message of the pooler's own, and reads the answer. An error closes the backend. */
  private void exchange(Message request) throws IOException {
    wire.send(request);
    for (Message answer = read(); answer.type() != 'Z'; answer = read()) {
      if (answer.type() == 'K') {
        key = answer;
      } else if (answer.type() == 'E' || (answer.type() == 'R' && answer.intAt(0) != 0)) {
        wire.close();
        throw answer.type() == 'E'
            ? new Refusal(answer)
            : new Refusal("28000", "the mock needs a server that trusts the login");
      }
    }
  }
}
