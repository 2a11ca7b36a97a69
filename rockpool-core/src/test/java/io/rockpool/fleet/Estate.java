package io.rockpool.fleet;

import io.rockpool.testkit.PgBouncer;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.Tenant;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What a soak runs against: one server and its tenants, perhaps behind PgBouncer. They reach it
 * directly and through a relay.
 */
final class Estate implements AutoCloseable {
  /** What each login's clients share behind PgBouncer in transaction mode. */
  static final int POOLED_BACKENDS = 3;

  private static final int DATABASES = 4;
  private static final int SHARERS_PER_LOGIN = 10;
  private static final String BY_LOGIN = "session_user || '/' || current_database()";

  /**
   * Where a session without a schema must not end up, and two tables of row tenants. The policy of
   * {@code folded} calls a function that claims to be immutable, so a plan remembers its tenant.
   */
  private static final String SHARED_TABLES =
      """
      create table stock as select 'public'::text as tenant;
      create table plain as select 'row' || n as tenant from generate_series(0, %d) n;
      create table folded as table plain;
      create function tenant() returns text immutable language plpgsql
        as $$ begin return current_setting('app.tenant', true); end $$;
      create policy own on plain using (tenant = current_setting('app.tenant', true));
      create policy own on folded using (tenant = tenant());
      alter table plain enable row level security;
      alter table folded enable row level security;
      grant select on stock, plain, folded to public;
      """
          .formatted(4 * SHARERS_PER_LOGIN);

  private static final String HIDDEN_RESET =
      "create function public.forget() returns void language plpgsql as $$ begin reset all; end $$";

  enum Route {
    DIRECT,
    RELAYED,
    /** A multi-host string: the relay, then the server. */
    FAILOVER
  }

  /**
   * A tenant and its string.
   *
   * @param who an SQL expression that gives {@code name} in this tenant's sessions and in no
   *     other's
   */
  record Target(Tenant tenant, Route route, String url, String name, String who) {
    boolean sharesLogin() {
      return !who.equals(BY_LOGIN);
    }
  }

  final PostgresServer server = PostgresServer.builder().setting("max_connections", 300).start();
  final Relay relay = Relay.to(server);

  /** Both are null if the strings lead to the server itself. */
  private final PgBouncer pooler;

  private final PgBouncer.Mode mode;

  /** Those with a login of their own, the busiest first. */
  final List<Target> targets;

  /** Schema and row tenants, dealt in turn to four logins. */
  final List<Target> sharers;

  final String sharedDatabase;

  /** Its tenants go direct, so that no frozen link keeps a session in it. */
  final String droppable;

  /** The targets that the server itself limits, to less than the registry would take. */
  final Target limitedRole;

  final String limitedDatabase;

  Estate(int size) {
    pooler = null;
    mode = null;
    List<Tenant> tenants = newTenants(size, DATABASES);
    droppable = tenants.get(DATABASES - 1).database();
    sharedDatabase = tenants.get(0).database();
    targets = targets(tenants);
    sharers = sharers(newSharedLogins());
    limitedRole = targets.get(1);
    limitedDatabase = tenants.get(2).database();
    server.execute(
        "alter role %s connection limit 2; alter database %s connection limit 3"
            .formatted(limitedRole.tenant.user(), limitedDatabase));
  }

  /**
   * One database behind PgBouncer. Nothing is dropped or limited, since only PgBouncer would see
   * it.
   */
  Estate(int size, PgBouncer.Mode mode, Path directory) throws IOException {
    this.mode = mode;
    List<Tenant> tenants = newTenants(size, 1);
    sharedDatabase = tenants.get(0).database();
    List<Tenant> logins = newSharedLogins();
    int backends = mode == PgBouncer.Mode.TRANSACTION ? POOLED_BACKENDS : 20;
    pooler =
        new PgBouncer(
            directory,
            Stream.concat(tenants.stream(), logins.stream()).toList(),
            Map.of(
                "default_pool_size", backends, "server_round_robin", 1, "server_login_retry", 0));
    relay.retarget(front(logins.get(0)).port());
    droppable = null;
    targets = targets(tenants);
    sharers = sharers(logins);
    limitedRole = null;
    limitedDatabase = null;
  }

  private List<Tenant> newTenants(int size, int databases) {
    server.execute("template1", Ledger.TABLE + ";" + HIDDEN_RESET);
    return server.newTenants(size, databases);
  }

  private List<Tenant> newSharedLogins() {
    server.execute(sharedDatabase, SHARED_TABLES);
    return server.newTenants(4).stream().map(role -> role.withDatabase(sharedDatabase)).toList();
  }

  private List<Target> targets(List<Tenant> tenants) {
    return IntStream.range(0, tenants.size()).mapToObj(i -> target(tenants.get(i), i)).toList();
  }

  boolean isPooled() {
    return pooler != null;
  }

  /** The login as its clients know it. */
  Tenant front(Tenant tenant) {
    return isPooled() ? pooler.front(tenant, mode) : tenant;
  }

  /** Restarts whatever the strings lead to. */
  void restart(PostgresServer.Stop stop) throws IOException {
    if (isPooled()) {
      pooler.close();
      pooler.start();
    } else {
      server.restart(stop);
    }
  }

  private Target target(Tenant tenant, int rank) {
    Route route = Route.DIRECT;
    if (!tenant.database().equals(droppable) && rank % 5 >= 2) {
      route = rank % 5 < 4 ? Route.RELAYED : Route.FAILOVER;
    }
    String url =
        route == Route.DIRECT && rank % 2 == 1 ? front(tenant).jdbcUrl() : url(tenant, route);
    return new Target(tenant, route, url, tenant.user() + "/" + tenant.database(), BY_LOGIN);
  }

  private List<Target> sharers(List<Tenant> logins) {
    List<Target> made = new ArrayList<>();
    StringBuilder schemas = new StringBuilder();
    for (int i = 0; i < logins.size() * SHARERS_PER_LOGIN; i++) {
      Tenant login = logins.get(i % logins.size());
      Route route = i % 4 == 2 ? Route.RELAYED : Route.DIRECT;
      boolean inSchema = i % 2 == 0;
      String name = (inSchema ? "schema" : "row") + i;
      String query = inSchema ? "?currentSchema=" : "?options=-c%20app.tenant%3D";
      String table = inSchema ? "stock" : i % 4 == 1 ? "plain" : "folded";
      made.add(
          new Target(
              login,
              route,
              url(login, route) + query + name,
              name,
              "(select tenant from " + table + ")"));
      if (inSchema) {
        // The column's type varies, so a statement prepared for one schema cannot serve the next.
        schemas.append(
            """
            create schema %1$s; create table %1$s.stock as select '%1$s'::%2$s as tenant;
            grant usage on schema %1$s to public; grant select on %1$s.stock to public;
            """
                .formatted(name, i % 3 == 0 ? "text" : "varchar"));
      }
    }
    server.execute(sharedDatabase, schemas.toString());
    return List.copyOf(made);
  }

  private String url(Tenant login, Route route) {
    Tenant tenant = front(login);
    return switch (route) {
      case DIRECT -> tenant.url();
      case RELAYED -> tenant.via(relay).url();
      case FAILOVER -> tenant.url().replace("@", "@" + relay.address() + ",");
    };
  }

  Stream<Target> everybody() {
    return Stream.concat(targets.stream(), sharers.stream());
  }

  List<String> databases() {
    return targets.stream().map(target -> target.tenant.database()).distinct().toList();
  }

  @Override
  public void close() {
    relay.close();
    if (isPooled()) {
      pooler.close();
    }
    server.close();
  }
}
