package io.rockpool.internal.session;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.rockpool.ResetReason;
import io.rockpool.internal.net.Network;
import io.rockpool.internal.pgjdbc.DriverConnection;
import io.rockpool.internal.sql.Commands;
import io.rockpool.internal.sql.Verdicts;
import io.rockpool.internal.survey.Changes;
import io.rockpool.internal.survey.LoginFacts;
import io.rockpool.internal.target.Login;
import io.rockpool.internal.target.Share;
import io.rockpool.internal.target.Target;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** What the sessions of one registry share. Bounded and thread-safe, with no thread of its own. */
public final class Knowledge {
  /** A database's catalog, or else what new logins of a role or to a database of this name get. */
  private record Subject(Share server, boolean catalog, String name) {}

  private record Place(Share server, Login login) {}

  /** The {@code defaults} count the changes to the role, to the database, and to any of either. */
  private record Known(LoginFacts facts, List<Changes> defaults) {}

  final Verdicts verdicts = new Verdicts();
  final CommitTimer commits;
  private final Map<ResetReason, Long> fullResets = new ConcurrentHashMap<>();

  /** Only sessions and facts hold these, so a name that nobody watches takes no memory. */
  private final Cache<Subject, Changes> changes =
      Caffeine.newBuilder().executor(Runnable::run).weakValues().build();

  private final Cache<Place, Known> logins;

  public Knowledge(Network network, int mostLogins) {
    commits = new CommitTimer(network);
    logins = Caffeine.newBuilder().executor(Runnable::run).maximumSize(mostLogins).build();
  }

  /**
   * Watches for what outdates a session. It is made before the login, so that it misses nothing.
   */
  public final class Watch {
    final LoginFacts facts;
    private final Share server;
    private final List<Changes> defaults;
    private final long versionAtLogin;

    public Watch(Share server, Target target, Login login) {
      this.server = server;
      Known known = logins.get(new Place(server, login), first -> begin(target));
      facts = known.facts;
      defaults = known.defaults;
      versionAtLogin = version();
    }

    private Known begin(Target target) {
      String name = target.user() + "@" + server + "/" + target.database();
      return new Known(
          new LoginFacts(changesTo(true, target.database()), name),
          List.of(
              changesTo(false, target.user()),
              changesTo(false, target.database()),
              changesTo(false, Commands.ANY_LOGIN)));
    }

    private Changes changesTo(boolean catalog, String name) {
      return changes.get(new Subject(server, catalog, name), first -> new Changes());
    }

    private long version() {
      return defaults.get(0).version() + defaults.get(1).version() + defaults.get(2).version();
    }

    /** Whether DDL through the registry has changed the role or the database since. */
    boolean hasLoginChanged() {
      return version() != versionAtLogin;
    }

    /** Tells this server's sessions that a role or a database has new defaults, or is gone. */
    void changedLogin(String name, DriverConnection by) {
      changesTo(false, name).end(by);
    }

    Knowledge knowledge() {
      return Knowledge.this;
    }
  }

  void countFullReset(ResetReason reason) {
    fullResets.merge(reason, 1L, Long::sum);
  }

  public long fullResets(ResetReason reason) {
    return fullResets.getOrDefault(reason, 0L);
  }
}
