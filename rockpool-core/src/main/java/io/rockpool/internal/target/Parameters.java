package io.rockpool.internal.target;

import static io.rockpool.internal.target.Syntax.BOOLEAN;
import static io.rockpool.internal.target.Syntax.COUNT;
import static io.rockpool.internal.target.Syntax.COUNT_OR_MINUS_ONE;
import static io.rockpool.internal.target.Syntax.SECONDS;
import static io.rockpool.internal.target.Syntax.TEXT;
import static io.rockpool.internal.target.Syntax.TEXT_OR_EMPTY;
import static io.rockpool.internal.target.Syntax.oneOf;

import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Every name that a string may hold, and what becomes of it. Any other name is refused. */
final class Parameters {

  /** The start of the key of a server setting, which ends up in {@code options}. */
  static final String SETTING = "-c ";

  static final String AZURE = "azure.";

  private static final String DATATYPE = "datatype.";
  private static final String CUSTOM_SETTING = "a custom setting";
  private static final String CLOUD_IDENTITY = "lends this application's cloud identity";
  private static final String LOADS_CLASS = "loads or configures a class";
  private static final Map<String, Parameter> TABLE = new HashMap<>();

  /**
   * One row of the table.
   *
   * @param key where the value goes, or null if it is dropped
   * @param risk why the application must opt in, or null if it need not
   */
  record Parameter(@Nullable String key, Syntax syntax, @Nullable String risk) {}

  // These names are consumed by Draft.
  static {
    accept(TEXT, "host port dbname user password sslpassword fallback_application_name");
    accept(TEXT, "hostaddr service servicefile");
    alias("PGHOST", "host");
    alias("PGPORT", "port");
    alias("PGDBNAME", "dbname");
    String modes = "disable allow prefer require verify-ca verify-full no-verify";
    accept(oneOf(modes.split(" ", -1)), "sslmode");
    accept(oneOf(("true false >true 1>true 0>false " + modes).split(" ", -1)), "ssl");
  }

  // These are pgjdbc's own.
  static {
    accept(TEXT_OR_EMPTY, "ApplicationName currentSchema");
    accept(TEXT, "options sslrootcert pemKeyAlgorithm");
    accept(
        BOOLEAN,
        "adaptiveFetch binaryTransfer cleanupSavepoints convertBooleanToNumeric"
            + " disableColumnSanitiser flushCacheOnDdl hideUnprivilegedObjects loadBalanceHosts"
            + " logServerErrorDetail quoteReturningIdentifiers readOnly reWriteBatchedInserts"
            + " tcpKeepAlive tcpNoDelay");
    accept(
        SECONDS,
        "cancelSignalTimeout connectTimeout hostRecheckSeconds queryTimeout socketTimeout");
    accept(
        COUNT,
        "adaptiveFetchMinimum defaultRowFetchSize gssResponseTimeout reWriteBatchedInsertsSize"
            + " sslResponseTimeout");
    accept(COUNT_OR_MINUS_ONE, "adaptiveFetchMaximum prepareThreshold unknownLength");
    accept(Syntax.AUTH_METHODS, "requireAuth");
    accept(Syntax.TYPES, "binaryTransferDisable binaryTransferEnable");
    accept(Syntax.VERSION, "assumeMinServerVersion");
    accept(oneOf("always", "never", "conservative"), "autosave");
    accept(oneOf("disable", "prefer", "require"), "channelBinding");
    accept(oneOf("select", "callIfNoReturn", "call"), "escapeSyntaxCallMode");
    accept(oneOf("3", "3.0>3", "3.2"), "protocolVersion");
    accept(oneOf("ignore", "transaction", "always"), "readOnlyMode");
    accept(oneOf("postgres", "direct"), "sslNegotiation");
    accept(oneOf("unspecified", "varchar"), "stringtype");
    accept(
        oneOf(
            "any",
            "primary",
            "secondary",
            "preferPrimary",
            "preferSecondary",
            "master>primary",
            "slave>secondary",
            "preferSlave>preferSecondary"),
        "targetServerType");

    // These do nothing until ambientCredentials lets Kerberos run.
    accept(oneOf("disable", "allow", "prefer", "require"), "gssEncMode");
    accept(oneOf("auto", "sspi", "gssapi"), "gsslib");
    accept(BOOLEAN, "gssUseDefaultCreds jaasLogin useSpnego");
    accept(TEXT, "jaasApplicationName kerberosServerName sspiServiceClass");

    optIn(
        LOADS_CLASS,
        TEXT,
        "authenticationPluginClassName connectExecutor connectExecutorArg socketFactory"
            + " socketFactoryArg sslfactory sslfactoryarg sslhostnameverifier sslpasswordcallback"
            + " xmlFactoryFactory datatype.*");
    optIn(LOADS_CLASS, oneOf("driver", "driver-first", "context-first"), "classLoaderStrategy");
    optIn("lends this application's client certificate", TEXT_OR_EMPTY, "sslcert sslkey");
    optIn("picks this machine's source address", TEXT, "localSocketAddress");
    optIn(
        "changes how values reach the server",
        oneOf("extended", "extendedForPrepared", "extendedCacheEverything", "simple"),
        "preferQueryMode");
    optIn("changes how values reach the server", BOOLEAN, "allowEncodingChanges");
    String memory = "sets how much memory a connection takes";
    optIn(
        memory,
        COUNT,
        "databaseMetadataCacheFields databaseMetadataCacheFieldsMiB maxSendBufferSize"
            + " preparedStatementCacheQueries preparedStatementCacheSizeMiB");
    optIn(memory, COUNT_OR_MINUS_ONE, "receiveBufferSize sendBufferSize");
    optIn(memory, Syntax.MEMORY, "maxResultBuffer");
    optIn("sets how much processor time a login takes", COUNT, "scramMaxIterations");

    // loginTimeout leaks a thread, and the registry has its own deadline and leak warnings.
    drop("loginTimeout logUnclosedConnections loggerFile loggerLevel groupStartupParameters");
    refuse("it reads this machine's files", "passfile");
    refuse("a replication connection cannot be pooled", "replication");
  }

  // These are libpq's.
  static {
    alias("application_name", "ApplicationName");
    alias("channel_binding", "channelBinding");
    alias("gssencmode", "gssEncMode");
    alias("krbsrvname", "kerberosServerName");
    alias("require_auth", "requireAuth");
    alias("sslnegotiation", "sslNegotiation");
    translate("connect_timeout", "connectTimeout", Syntax.LIBPQ_SECONDS);
    translate("keepalives", "tcpKeepAlive", oneOf("1>true", "0>false"));
    translate("load_balance_hosts", "loadBalanceHosts", oneOf("random>true", "disable>false"));
    translate("requiressl", "sslmode", oneOf("1>require", "0>prefer"));
    translate(
        "target_session_attrs",
        "targetServerType",
        oneOf(
            "any",
            "read-write>primary",
            "primary",
            "read-only>secondary",
            "standby>secondary",
            "prefer-standby>preferSecondary"));
    accept(Syntax.number(0, 32_767), "keepalives_idle keepalives_interval");
    accept(Syntax.number(0, 127), "keepalives_count");
    accept(oneOf("TLSv1>", "TLSv1.1>", "TLSv1.2>", "TLSv1.3", ">"), "ssl_min_protocol_version");
    accept(oneOf("TLSv1.2", "TLSv1.3>", ">"), "ssl_max_protocol_version");
    accept(oneOf("disable", "allow>"), "sslcertmode");
    translate("client_encoding", SETTING + "client_encoding", Syntax.ENCODING);
    drop("tcp_user_timeout sslcompression");
    discard(Syntax.onlyDefault("1", "Java always sends the server's name"), "sslsni");
    discard(Syntax.onlyDefault("0", "pgjdbc has no equivalent"), "gssdelegation");
    discard(Syntax.onlyDefault("3\\.0", "use protocolVersion"), "min_protocol_version");
    discard(oneOf("3.0", "3.2", "latest"), "max_protocol_version");
    refuse(
        "pgjdbc has no equivalent",
        "requirepeer sslcrl sslcrldir sslkeylogfile scram_client_key scram_server_key oauth_issuer"
            + " oauth_client_id oauth_client_secret oauth_scope");
  }

  // These come from Prisma, Supabase and the connectors of Cloud SQL and Azure.
  static {
    translate("schema", "currentSchema", Syntax.SCHEMA);
    translate("pgbouncer", "prepareThreshold", oneOf("true>0", "false>"));
    translate("statement_cache_size", "prepareThreshold", Syntax.ZERO_OR_UNSET);
    alias("socket_timeout", "socketTimeout");
    drop(
        "connection_limit pool_timeout max_connection_lifetime max_idle_connection_lifetime supa"
            + " uselibpqcompat");
    discard(
        Syntax.onlyDefault(
            "accept_invalid_certs",
            "write sslmode=verify-full, and sslrootcert for the CA that Prisma calls sslcert"),
        "sslaccept");
    refuse("name the PKCS#12 file in sslkey", "sslidentity");
    optIn(
        CLOUD_IDENTITY,
        TEXT,
        "cloudSqlInstance cloudSqlRefreshStrategy cloudSqlTargetPrincipal cloudSqlDelegates"
            + " cloudSqlAdminRootUrl cloudSqlAdminServicePath cloudSqlAdminQuotaProject"
            + " cloudSqlUniverseDomain enableIamAuth ipTypes unixSocketPath azure.*");
  }

  /**
   * The names above. Only these are looked for inside values, because the ones below include
   * everyday words such as {@code max}.
   */
  private static final Set<String> DISTINCT = Set.copyOf(TABLE.keySet());

  // pgx, lib/pq, asyncpg and node-postgres send these to the server as settings.
  static {
    translate("search_path", "currentSchema", Syntax.SETTING);
    String settings =
        "role timezone datestyle intervalstyle statement_timeout lock_timeout transaction_timeout"
            + " idle_in_transaction_session_timeout idle_session_timeout default_transaction_isolation"
            + " default_transaction_read_only default_transaction_deferrable synchronous_commit work_mem"
            + " maintenance_work_mem temp_buffers jit plan_cache_mode random_page_cost row_security"
            + " max_parallel_workers_per_gather client_min_messages extra_float_digits bytea_output"
            + " standard_conforming_strings default_text_search_config default_tablespace"
            + " lc_monetary lc_numeric lc_time";
    for (String name : settings.split(" ", -1)) {
      translate(name, SETTING + name, Syntax.SETTING);
    }
    alias("TimeZone", "timezone");
    alias("Timezone", "timezone");
    alias("timeZone", "timezone");
    alias("DateStyle", "datestyle");
    alias("IntervalStyle", "intervalstyle");
  }

  // These are the other parameters of pgx, lib/pq, asyncpg, node-postgres and Rails.
  static {
    alias("database", "dbname");
    alias("username", "user");
    alias("encoding", "client_encoding");
    alias("min_messages", "client_min_messages");
    alias("schema_search_path", "search_path");
    alias("statement_cache_capacity", "statement_cache_size");
    alias("prepared_statement_cache_size", "statement_cache_size");
    alias("command_timeout", "queryTimeout");
    alias("keepAlive", "tcpKeepAlive");
    translate("query_timeout", "queryTimeout", Syntax.MILLIS_AS_SECONDS);
    translate("connectionTimeoutMillis", "connectTimeout", Syntax.MILLIS_AS_SECONDS);
    // Each of these is how its driver is told that a pooler cannot keep prepared statements.
    translate(
        "default_query_exec_mode",
        "prepareThreshold",
        oneOf(
            "cache_statement>",
            "cache_describe>0",
            "describe_exec>0",
            "exec>0",
            "simple_protocol>0"));
    translate("statement_cache_mode", "prepareThreshold", oneOf("prepare>", "describe>0"));
    translate("prefer_simple_protocol", "prepareThreshold", oneOf("true>0", "false>"));
    translate("binary_parameters", "prepareThreshold", oneOf("yes>0", "no>"));
    translate("prepared_statements", "prepareThreshold", oneOf("true>", "false>0"));
    drop(
        "pool_max_conns pool_min_conns pool_min_idle_conns pool_max_conn_lifetime"
            + " pool_max_conn_lifetime_jitter pool_max_conn_idle_time pool_health_check_period"
            + " pool_ping_timeout"
            + " description_cache_capacity min_read_buffer_size disable_prepared_binary_result"
            + " min_size max_size max_queries max_inactive_connection_lifetime timeout"
            + " max_cached_statement_lifetime max_cacheable_statement_size max min maxUses"
            + " idleTimeoutMillis maxLifetimeSeconds keepAliveInitialDelayMillis allowExitOnIdle binary"
            + " adapter pool max_connections min_connections checkout_timeout idle_timeout"
            + " reaping_frequency reconnect advisory_locks insert_returning workaround");
    discard(
        Syntax.onlyDefault(
            "false",
            "give the certificates apart from the string"
                + Errors.FOR_DEVELOPERS
                + "use withRootCertificate and withClientCertificate"),
        "sslinline");
    refuse("name the service in kerberosServerName", "krbspn");
    refuse(
        "a pool would keep this secret"
            + Errors.FOR_DEVELOPERS
            + "fetch the token in withPasswordSupplier",
        "azure.clientSecret azure.clientCertificatePassword azure.password");
  }

  // These are left over from MySQL in many JDBC URLs. None of them ever weakens sslmode.
  static {
    translate("serverTimezone", SETTING + "timezone", Syntax.JAVA_ZONE);
    alias("connectionTimeZone", "serverTimezone");
    accept(oneOf("true", "false>"), "useSSL requireSSL");
    discard(
        Syntax.onlyDefault("false", "write sslmode=verify-full, with sslrootcert"),
        "verifyServerCertificate");
    refuse("write options=-c name=value", "sessionVariables");
    drop(
        "useUnicode characterEncoding characterSetResults connectionCollation charset charSet"
            + " autoReconnect autoReconnectForPools failOverReadOnly maxReconnects allowMultiQueries"
            + " allowPublicKeyRetrieval zeroDateTimeBehavior useLegacyDatetimeCode useTimezone"
            + " useJDBCCompliantTimezoneShift cachePrepStmts prepStmtCacheSize prepStmtCacheSqlLimit"
            + " useServerPrepStmts rewriteBatchedStatements useCursorFetch useAffectedRows tinyInt1isBit"
            + " transformedBitIsBoolean nullCatalogMeansCurrent createDatabaseIfNotExist");
  }

  private Parameters() {}

  static boolean isKnown(String name) {
    return TABLE.containsKey(quotable(name)) || isCustomSetting(name);
  }

  /** The row for a known name. */
  static Parameter get(String name) {
    if (isCustomSetting(name)) {
      return new Parameter(SETTING + ServerOptions.settingName(name), Syntax.SETTING, null);
    }
    Parameter row = Objects.requireNonNull(TABLE.get(quotable(name)));
    return TABLE.containsKey(name) ? row : new Parameter(name, TEXT, row.risk());
  }

  /** Returns the name in a form that a message may quote, without any part that a user chose. */
  static String quotable(String name) {
    if (isCustomSetting(name)) {
      return CUSTOM_SETTING;
    }
    return isInFamily(name) && !TABLE.containsKey(name)
        ? name.substring(0, name.indexOf('.')) + ".*"
        : name;
  }

  private static boolean isInFamily(String name) {
    return name.startsWith(DATATYPE) || name.startsWith(AZURE);
  }

  static boolean isCustomSetting(String name) {
    return name.indexOf('.') > 0 && !isInFamily(name) && ServerOptions.settingName(name) != null;
  }

  static boolean isSecret(String name) {
    return name.equals("password") || name.equals("sslpassword");
  }

  /** Whether {@code name=} starts at this index, for a known name or another word for password. */
  static boolean startsAt(String text, int index) {
    int limit = Math.min(text.length(), index + Spelling.MAX_NAME_LENGTH);
    for (int i = index; i < limit; i++) {
      if (text.charAt(i) == '=') {
        String name = text.substring(index, i);
        return DISTINCT.contains(quotable(name))
            || name.equalsIgnoreCase("password")
            || name.equalsIgnoreCase("pwd");
      }
    }
    return false;
  }

  /** The error for an unknown name, which it does not quote. */
  static SQLException unknown(String name, int position, String advice) throws SQLException {
    Paste.checkVisible("the name of parameter " + position, name);
    String nearest = nearest(name);
    String hint =
        Spelling.isClose(name, nearest)
            ? "the nearest known name is " + nearest
            : "a server setting goes in options, as -c name=value";
    return Errors.malformed(
        "unknown parameter at position " + position + " (" + hint + "); " + advice);
  }

  static String nearest(String name) {
    String distinct = Spelling.nearest(name, DISTINCT);
    return Spelling.isClose(name, distinct) ? distinct : Spelling.nearest(name, TABLE.keySet());
  }

  private static void accept(Syntax syntax, String names) {
    optIn(null, syntax, names);
  }

  private static void optIn(@Nullable String risk, Syntax syntax, String names) {
    for (String name : names.split(" ", -1)) {
      TABLE.put(name, new Parameter(name, syntax, risk));
    }
  }

  private static void alias(String name, String key) {
    TABLE.put(name, get(key));
  }

  private static void translate(String name, String key, Syntax syntax) {
    TABLE.put(name, new Parameter(key, syntax, null));
  }

  private static void drop(String names) {
    discard(TEXT, names);
  }

  private static void refuse(String why, String names) {
    discard(Syntax.unsupported(why), names);
  }

  private static void discard(Syntax syntax, String names) {
    for (String name : names.split(" ", -1)) {
      TABLE.put(name, new Parameter(null, syntax, null));
    }
  }
}
