package io.rockpool.internal.target;

import static io.rockpool.internal.target.Syntax.BOOLEAN;
import static io.rockpool.internal.target.Syntax.COUNT;
import static io.rockpool.internal.target.Syntax.COUNT_OR_MINUS_ONE;
import static io.rockpool.internal.target.Syntax.SECONDS;
import static io.rockpool.internal.target.Syntax.TEXT;
import static io.rockpool.internal.target.Syntax.TEXT_OR_EMPTY;
import static io.rockpool.internal.target.Syntax.oneOf;

import java.sql.SQLException;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Every name that a string may hold, and what becomes of it. Any other name is refused. */
final class Parameters {

  static final String ANY_DATATYPE = "datatype.*";

  private static final String DATATYPE = "datatype.";
  private static final int MAX_NAME_LENGTH = 40;
  private static final String LOADS_CLASS = "loads or configures a class";
  private static final Map<String, Parameter> TABLE = new HashMap<>();

  /**
   * One row of the table.
   *
   * @param key where the value goes, or null if it is dropped
   * @param risk why the application must opt in, or null if it need not
   */
  record Parameter(@Nullable String key, Syntax syntax, @Nullable String risk) {}

  // Names that Draft consumes.
  static {
    accept(TEXT, "host port dbname user password sslpassword fallback_application_name");
    alias("PGHOST", "host");
    alias("PGPORT", "port");
    alias("PGDBNAME", "dbname");
    String modes = "disable allow prefer require verify-ca verify-full no-verify";
    accept(oneOf(modes.split(" ", -1)), "sslmode");
    accept(oneOf(("true false >true 1>true 0>false " + modes).split(" ", -1)), "ssl");
  }

  // pgjdbc.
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
            + " xmlFactoryFactory "
            + ANY_DATATYPE);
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
    refuse("it reads this machine's files", "service servicefile passfile");
    refuse("a replication connection cannot be pooled", "replication");
  }

  // libpq.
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
    drop(
        "keepalives_idle keepalives_interval keepalives_count tcp_user_timeout sslcompression"
            + " client_encoding");
    refuse(
        "pgjdbc has no equivalent",
        "hostaddr requirepeer sslcrl sslcrldir sslsni sslcertmode ssl_min_protocol_version"
            + " ssl_max_protocol_version gssdelegation sslkeylogfile min_protocol_version"
            + " max_protocol_version scram_client_key scram_server_key oauth_issuer"
            + " oauth_client_id oauth_client_secret oauth_scope");
  }

  // Prisma, Supabase, node-postgres and Cloud SQL.
  static {
    translate("schema", "currentSchema", Syntax.SCHEMA);
    translate("pgbouncer", "prepareThreshold", oneOf("true>0", "false>"));
    translate("statement_cache_size", "prepareThreshold", Syntax.ZERO_OR_UNSET);
    alias("socket_timeout", "socketTimeout");
    drop(
        "connection_limit pool_timeout max_connection_lifetime max_idle_connection_lifetime supa"
            + " uselibpqcompat");
    refuse(
        "use sslmode, and sslrootcert for the CA that Prisma calls sslcert",
        "sslaccept sslidentity");
    optIn(
        "lends this application's cloud identity",
        TEXT,
        "cloudSqlInstance cloudSqlRefreshStrategy enableIamAuth ipTypes");
  }

  private Parameters() {}

  static boolean isKnown(String name) {
    return TABLE.containsKey(quotable(name));
  }

  /** The row for a known name. */
  static Parameter get(String name) {
    return name.startsWith(DATATYPE)
        ? new Parameter(name, TEXT, LOADS_CLASS)
        : Objects.requireNonNull(TABLE.get(name));
  }

  /** Returns the name in a form that a message may quote, without any part that a user chose. */
  static String quotable(String name) {
    return name.startsWith(DATATYPE) ? ANY_DATATYPE : name;
  }

  static boolean isSecret(String name) {
    return name.equals("password") || name.equals("sslpassword");
  }

  /** Whether {@code name=} starts at this index, for a known name or another word for password. */
  static boolean startsAt(String text, int index) {
    int limit = Math.min(text.length(), index + MAX_NAME_LENGTH);
    for (int i = index; i < limit; i++) {
      if (text.charAt(i) == '=') {
        String name = text.substring(index, i);
        return isKnown(name) || name.equalsIgnoreCase("password") || name.equalsIgnoreCase("pwd");
      }
    }
    return false;
  }

  /** The error for an unknown name, which it does not quote. */
  static SQLException unknown(String name, int position, String advice) throws SQLException {
    Paste.checkVisible("the name of parameter " + position, name);
    return Errors.malformed(
        "unknown parameter at position "
            + position
            + " (the nearest known name is "
            + nearest(name)
            + "); "
            + advice);
  }

  static String nearest(String name) {
    String start =
        name.substring(0, Math.min(name.length(), MAX_NAME_LENGTH)).toLowerCase(Locale.ROOT);
    if (start.equals("database") || start.equals("username")) {
      return start.equals("database") ? "dbname" : "user";
    }
    return Collections.min(
        new TreeSet<>(TABLE.keySet()),
        Comparator.comparingInt(known -> editDistance(start, known.toLowerCase(Locale.ROOT))));
  }

  private static int editDistance(String a, String b) {
    int[] row = new int[b.length() + 1];
    Arrays.setAll(row, j -> j);
    for (int i = 0; i < a.length(); i++) {
      int diagonal = row[0]++;
      for (int j = 0; j < b.length(); j++) {
        int replaced = diagonal + (a.charAt(i) == b.charAt(j) ? 0 : 1);
        diagonal = row[j + 1];
        row[j + 1] = Math.min(replaced, Math.min(row[j], diagonal) + 1);
      }
    }
    return row[b.length()];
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
