package io.rockpool.spring;

import io.rockpool.ConnectionString;
import io.rockpool.PoolRegistry;
import io.rockpool.SessionReset;
import io.rockpool.TargetSettings;
import io.rockpool.WhenFull;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.PropertyMapper;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The {@code rockpool.*} settings. What is left unset keeps the registry's default.
 *
 * @param maxPools Most pools to keep. Defaults to 1000.
 * @param poolSize Most connections of one pool. Defaults to 10.
 * @param maxConnectionsPerServer Most connections to one server, over all pools. Defaults to 50.
 * @param maxConnections Most connections in all. Defaults to 200.
 * @param whenFull What a new target gets when every pool is active. Defaults to reject.
 * @param poolWarningThreshold Number of pools at which to warn. Defaults to 80% of max-pools.
 * @param acquireTimeout One deadline for waiting, login and validation. Defaults to 10s.
 * @param idleTimeout Time after which an idle connection is closed. Defaults to 5m.
 * @param maxLifetime Age at which a connection is retired. Defaults to 30m.
 * @param leakWarningAfter Time a connection may be held before a warning. Defaults to 5m.
 * @param traceLeaks Whether every borrow records its stack, for leak warnings. By default they do
 *     for an hour after a leak.
 * @param closeTimeout Time that borrowed connections get to come back at shutdown. Defaults to 5s.
 * @param statementTimeout Longest time that a statement may run. Defaults to no limit.
 * @param serverTimeZone Whether sessions have the server's time zone and not the JVM's. Defaults to
 *     false.
 * @param sessionReset When a returned connection's session is reset. Defaults to auto.
 * @param allowedHosts Names, wildcards and CIDR ranges that may be dialled. Defaults to any.
 * @param deniedHosts Names, wildcards and CIDR ranges that may not be dialled. Defaults to none.
 * @param publicHostsOnly Whether to refuse loopback, private and link-local addresses. Defaults to
 *     false.
 * @param trustedParameters Connection string parameters to accept although they load classes or
 *     lend local identity.
 * @param ambientCredentials Whether a string without a password may use .pgpass, and logins the
 *     default client certificate and Kerberos. Defaults to false.
 * @param shareAcrossRoles Whether targets that differ only in their role share connections.
 *     Defaults to false.
 * @param servers Connection budgets of single servers, by "[host:port]".
 * @param driverProperties Driver properties for every connection.
 * @param databases Overrides for the pools on one database, by its name.
 * @param tenants Settings that apply when there is a TenantDirectory bean.
 */
@ConfigurationProperties("rockpool")
public record RockpoolProperties(
    @Nullable Integer maxPools,
    @Nullable Integer poolSize,
    @Nullable Integer maxConnectionsPerServer,
    @Nullable Integer maxConnections,
    @Nullable WhenFull whenFull,
    @Nullable Integer poolWarningThreshold,
    @Nullable Duration acquireTimeout,
    @Nullable Duration idleTimeout,
    @Nullable Duration maxLifetime,
    @Nullable Duration leakWarningAfter,
    @Nullable Boolean traceLeaks,
    @Nullable Duration closeTimeout,
    @Nullable Duration statementTimeout,
    @Nullable Boolean serverTimeZone,
    @Nullable SessionReset sessionReset,
    @Nullable List<String> allowedHosts,
    @Nullable List<String> deniedHosts,
    @Nullable Boolean publicHostsOnly,
    @Nullable List<String> trustedParameters,
    @Nullable Boolean ambientCredentials,
    @Nullable Boolean shareAcrossRoles,
    @DefaultValue Map<String, Integer> servers,
    @DefaultValue Map<String, String> driverProperties,
    @DefaultValue Map<String, Database> databases,
    @DefaultValue Tenancy tenants) {

  /**
   * Overrides for one database.
   *
   * @param poolSize Most connections of one pool.
   * @param sessionReset When a returned connection's session is reset.
   * @param statementTimeout Longest time that a statement may run. Zero lifts the registry's limit.
   * @param serverTimeZone Whether sessions have the server's time zone and not the JVM's.
   * @param driverProperties Driver properties for its connections.
   */
  public record Database(
      @Nullable Integer poolSize,
      @Nullable SessionReset sessionReset,
      @Nullable Duration statementTimeout,
      @Nullable Boolean serverTimeZone,
      @DefaultValue Map<String, String> driverProperties) {}

  /**
   * Settings for a service with tenants.
   *
   * @param refreshAfter How long an answer of the TenantDirectory is used.
   * @param maxCached Most answers of the TenantDirectory to remember.
   * @param maxStale How long past refresh-after an answer is used while the TenantDirectory fails.
   * @param sharedCaches Names of the Spring caches whose entries all tenants share.
   */
  public record Tenancy(
      @DefaultValue("1m") Duration refreshAfter,
      @DefaultValue("10000") int maxCached,
      @DefaultValue("15m") Duration maxStale,
      @DefaultValue List<String> sharedCaches) {}

  void applyTo(PoolRegistry.Builder builder) {
    PropertyMapper map = PropertyMapper.get();
    map.from(maxPools).to(builder::maxPools);
    map.from(poolSize).to(builder::poolSize);
    map.from(maxConnectionsPerServer).to(builder::maxConnectionsPerServer);
    map.from(maxConnections).to(builder::maxConnections);
    map.from(whenFull).to(builder::whenFull);
    map.from(poolWarningThreshold).to(builder::poolWarningThreshold);
    map.from(acquireTimeout).to(builder::acquireTimeout);
    map.from(idleTimeout).to(builder::idleTimeout);
    map.from(maxLifetime).to(builder::maxLifetime);
    map.from(leakWarningAfter).to(builder::leakWarningAfter);
    map.from(traceLeaks).to(builder::traceLeaks);
    map.from(closeTimeout).to(builder::closeTimeout);
    map.from(statementTimeout).to(builder::statementTimeout);
    map.from(serverTimeZone).to(builder::serverTimeZone);
    map.from(sessionReset).to(builder::sessionReset);
    map.from(allowedHosts).to(hosts -> builder.allowedHosts(hosts.toArray(String[]::new)));
    map.from(deniedHosts).to(hosts -> builder.deniedHosts(hosts.toArray(String[]::new)));
    map.from(publicHostsOnly).to(builder::publicHostsOnly);
    map.from(trustedParameters)
        .to(names -> builder.trustedParameters(names.toArray(String[]::new)));
    map.from(ambientCredentials).to(builder::ambientCredentials);
    map.from(shareAcrossRoles).to(builder::shareAcrossRoles);
    servers.forEach(builder::maxConnectionsPerServer);
    builder.perTarget(this::applyTo);
  }

  private void applyTo(ConnectionString target, TargetSettings settings) {
    driverProperties.forEach(settings::driverProperty);
    Database database = databases.get(target.database());
    if (database != null) {
      PropertyMapper map = PropertyMapper.get();
      map.from(database.poolSize()).to(settings::poolSize);
      map.from(database.sessionReset()).to(settings::sessionReset);
      map.from(database.statementTimeout()).to(settings::statementTimeout);
      map.from(database.serverTimeZone()).to(settings::serverTimeZone);
      database.driverProperties().forEach(settings::driverProperty);
    }
  }
}
