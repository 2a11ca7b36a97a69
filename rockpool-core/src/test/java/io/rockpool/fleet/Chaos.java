package io.rockpool.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.Database;
import io.rockpool.Drain;
import io.rockpool.PoolRegistry;
import io.rockpool.fleet.Estate.Target;
import io.rockpool.fleet.Traffic.Worker;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.PostgresServer.Stop;
import io.rockpool.testkit.Relay;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/** The soak's faults. Threads deal them from shuffled decks, so they overlap and all come up. */
final class Chaos {
  enum Kind {
    TERMINATE,
    RESTART,
    CRASH,
    DRAIN,
    DROP_AND_RECREATE,
    STALL,
    REFUSE,
    FREEZE,
    CUT,
    INTERRUPT,
    CLOSE_ANOTHER_THREADS_HANDLE,
    ABANDON_HANDLE,
    ABANDON_TRANSACTION,
    ABANDON_CONNECTION,
    CANCEL,
    ERROR,
    LOCK,
    SILENT_HOST,
    HANGING_NAME,
    DEAF_SERVER,
    ENDLESS_NOTICES,
    HUGE_MESSAGE,
    ECHOED_PASSWORD,
    DRAIN_ONE_SHARER
  }

  private static final int RETRY_MILLIS = 50;

  /** Counts only the faults that found something to hit. */
  final Map<Kind, Integer> happened = new ConcurrentSkipListMap<>();

  final AtomicLong abandonedHandles = new AtomicLong();
  final AtomicLong abandonedConnections = new AtomicLong();

  private final Set<Kind> dealt = EnumSet.noneOf(Kind.class);
  private final Estate estate;
  private final PostgresServer server;
  private final Relay relay;
  private final PoolRegistry pools;
  private final Ledger ledger;
  private final Excuses excuses;
  private final Traffic traffic;
  private final Strangers strangers;
  private final FaultyClock clock;

  Chaos(
      Estate estate,
      PoolRegistry pools,
      Ledger ledger,
      Excuses excuses,
      Traffic traffic,
      FaultyClock clock) {
    this.clock = clock;
    this.estate = estate;
    this.server = estate.server;
    this.relay = estate.relay;
    this.pools = pools;
    this.ledger = ledger;
    this.excuses = excuses;
    this.traffic = traffic;
    strangers = new Strangers(estate, pools);
  }

  /** Restarts excuse the most errors, so their thread rests longest between faults. */
  void start(Crew crew, Random seeds, int restMillis) {
    deal(crew, seeds, 2 * restMillis, Kind.TERMINATE, Kind.DROP_AND_RECREATE);
    deal(crew, seeds, restMillis, Kind.STALL, Kind.CUT);
    deal(crew, seeds, 50, Kind.INTERRUPT, Kind.CLOSE_ANOTHER_THREADS_HANDLE);
    deal(crew, seeds, restMillis, Kind.ABANDON_HANDLE, Kind.ABANDON_CONNECTION);
    deal(crew, seeds, 50, Kind.CANCEL, Kind.CANCEL);
    deal(crew, seeds, restMillis, Kind.ERROR, Kind.ERROR);
    deal(crew, seeds, 2 * restMillis, Kind.DRAIN_ONE_SHARER, Kind.DRAIN_ONE_SHARER);
    deal(crew, seeds, 4 * restMillis, Kind.LOCK, Kind.LOCK);
    deal(crew, seeds, restMillis, Kind.SILENT_HOST, Kind.HANGING_NAME);
    deal(crew, seeds, restMillis, Kind.DEAF_SERVER, Kind.ECHOED_PASSWORD);
  }

  /** The faults that a pooler changes. The others never reach it, or only the pooler sees them. */
  void startBehindPooler(Crew crew, Random seeds, int restMillis) {
    deal(crew, seeds, 4 * restMillis, Kind.TERMINATE, Kind.TERMINATE);
    deal(crew, seeds, 8 * restMillis, Kind.RESTART, Kind.RESTART);
    deal(crew, seeds, 4 * restMillis, Kind.FREEZE, Kind.CUT);
    deal(crew, seeds, 50, Kind.INTERRUPT, Kind.CLOSE_ANOTHER_THREADS_HANDLE);
    deal(crew, seeds, restMillis, Kind.ABANDON_HANDLE, Kind.ABANDON_CONNECTION);
    deal(crew, seeds, 50, Kind.CANCEL, Kind.CANCEL);
    deal(crew, seeds, restMillis, Kind.ERROR, Kind.ERROR);
    deal(crew, seeds, 2 * restMillis, Kind.DRAIN_ONE_SHARER, Kind.DRAIN_ONE_SHARER);
  }

  boolean hasDoneEverything() {
    return happened.keySet().containsAll(dealt);
  }

  private void deal(Crew crew, Random seeds, int restMillis, Kind first, Kind last) {
    dealt.addAll(EnumSet.range(first, last));
    Random random = new Random(seeds.nextLong());
    List<Kind> deck = new ArrayList<>();
    crew.repeat(
        () -> {
          if (deck.isEmpty()) {
            deck.addAll(EnumSet.range(first, last));
            Collections.shuffle(deck, random);
          }
          Kind kind = deck.remove(0);
          // A fault that finds nothing to hit is tried again soon, so that no run waits long for
          // it.
          for (int rest = random.nextInt(restMillis); crew.rest(rest); rest = RETRY_MILLIS) {
            if (inflict(kind, new Random(random.nextLong()))) {
              happened.merge(kind, 1, Integer::sum);
              return;
            }
          }
        });
  }

  private boolean inflict(Kind kind, Random random) throws Exception {
    Target busy = (random.nextInt(3) == 0 ? estate.sharers : estate.targets).get(random.nextInt(8));
    Worker worker = traffic.workers.get(random.nextInt(traffic.workers.size()));
    // Mostly brief, and now and then beyond every deadline of the registry's.
    int millis = random.nextInt(6) == 0 ? 2500 : 50 + random.nextInt(500);
    return switch (kind) {
      case TERMINATE -> terminate();
      case RESTART -> inflict(Excuses.SERVER, () -> estate.restart(Stop.FAST));
      case CRASH -> inflict(Excuses.SERVER, () -> estate.restart(Stop.IMMEDIATE));
      case DRAIN -> drain(busy, () -> Thread.sleep(50));
      case DRAIN_ONE_SHARER -> drainAlone(estate.sharers.get(random.nextInt(4)));
      case DROP_AND_RECREATE -> drain(droppable(), this::recreate);
      case STALL -> disturbRelay(relay::stall, millis, relay::pass);
      case REFUSE -> disturbRelay(relay::refuse, millis, relay::pass);
      case FREEZE -> disturbRelay(relay::freeze, millis, relay::thaw);
      case CUT -> disturbRelay(() -> {}, 0, relay::cut);
      case INTERRUPT -> worker.interrupt();
      case CANCEL -> traffic.workers.stream().anyMatch(each -> each.caller.cancel());
      case ERROR -> clock.strike(worker.thread, 1 + random.nextInt(12));
      case LOCK -> lockLedger(millis);
      case SILENT_HOST -> strangers.silentHost();
      case DEAF_SERVER -> strangers.deafServer();
      case ENDLESS_NOTICES -> strangers.endlessNotices();
      case HUGE_MESSAGE -> strangers.hugeMessage();
      case ECHOED_PASSWORD -> strangers.echoedPassword();
      case HANGING_NAME -> strangers.hangingName();
      case CLOSE_ANOTHER_THREADS_HANDLE -> worker.caller.rob();
      case ABANDON_HANDLE, ABANDON_TRANSACTION, ABANDON_CONNECTION -> {
        boolean done = abandon(kind, busy);
        System.gc();
        yield done;
      }
    };
  }

  private boolean inflict(String subject, Excuses.Fault fault) throws Exception {
    excuses.during(subject, fault);
    return true;
  }

  private boolean terminate() throws Exception {
    boolean any = false;
    for (Target target :
        Stream.concat(estate.targets.stream().limit(4), estate.sharers.stream().limit(2))
            .toList()) {
      if (server.sessions(target.tenant()) > 0) {
        any = inflict(target.tenant().user(), () -> server.terminate(target.tenant()));
      }
    }
    return any;
  }

  /** Leaves the writers of one database stuck, each on a connection that it cannot give back. */
  private boolean lockLedger(int millis) throws SQLException, InterruptedException {
    long start = excuses.now();
    try (Connection admin = server.admin(estate.sharedDatabase);
        Statement statement = admin.createStatement()) {
      // An abandoned transaction holds its own lock until it is collected.
      statement.execute("set lock_timeout = 500; begin; lock table ledger");
      Thread.sleep(millis);
      return statement.executeQuery("select from pg_locks where not granted").next();
    } catch (SQLException e) {
      if (!"55P03".equals(e.getSQLState()) && !excuses.hit(Excuses.SERVER, start)) {
        throw e;
      }
      return false;
    }
  }

  private boolean disturbRelay(Runnable begin, int millis, Runnable end) throws Exception {
    return inflict(
        Excuses.RELAY,
        () -> {
          begin.run();
          Thread.sleep(millis);
          end.run();
        });
  }

  private boolean drain(Target target, Excuses.Fault meanwhile) throws Exception {
    return inflict(
        target.tenant().database(),
        () -> {
          try (Drain ignored = pools.drain(target.url(), Duration.ofSeconds(30))) {
            meanwhile.run();
          }
        });
  }

  /** This excuses no refusal of the tenant's neighbours. */
  private boolean drainAlone(Target sharer) throws Exception {
    return inflict(
        sharer.name(),
        () -> {
          try (Drain ignored = pools.drainTarget(sharer.url(), Duration.ofSeconds(30))) {
            Thread.sleep(50);
          }
        });
  }

  private Target droppable() {
    return estate.targets.stream()
        .filter(target -> target.tenant().database().equals(estate.droppable))
        .findFirst()
        .orElseThrow();
  }

  private void recreate() throws SQLException {
    String database = estate.droppable;
    String sessions = "select count(*) from pg_stat_activity where datname = '" + database + "'";
    assertThat(server.value(Long.class, sessions)).as("sessions left by a drain").isZero();
    ledger.collect(server, database);
    server.execute("drop database " + database);
    server.execute("create database " + database + " strategy file_copy");
  }

  /** What is opened here is unreachable once this returns. */
  private boolean abandon(Kind kind, Target target) {
    Caller caller = new Caller(pools, ledger);
    long start = excuses.now();
    try {
      if (kind == Kind.ABANDON_CONNECTION) {
        Connection connection = pools.dataSource(target.url()).getConnection();
        abandonedConnections.incrementAndGet();
        connection.setAutoCommit(false);
        caller.insert(connection, target);
      } else {
        Database db = pools.connect(target.url());
        abandonedHandles.incrementAndGet();
        if (kind == Kind.ABANDON_TRANSACTION) {
          db.begin();
          abandonedConnections.incrementAndGet();
          caller.insert(db.getConnection(), target);
        }
      }
      return true;
    } catch (SQLException e) {
      if (excuses.of(e, target, start) == null) {
        throw new AssertionError(
            "No fault explains " + e.getSQLState() + " on " + target.route(), e);
      }
      return false;
    }
  }
}
