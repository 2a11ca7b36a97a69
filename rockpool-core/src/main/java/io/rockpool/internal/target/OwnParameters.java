package io.rockpool.internal.target;

/**
 * The names under which a login carries what pgjdbc has no parameter for. They are part of the
 * login like any other parameter, but no string can spell them and users never see them.
 */
public final class OwnParameters {
  private static final String PREFIX = "rockpool.";

  /** Present if {@code targetServerType} asks about recovery, and not about being read-only. */
  public static final String BY_RECOVERY = PREFIX + "byRecovery";

  /** The names that TLS is to verify, one for each host, when {@code hostaddr} gave the hosts. */
  public static final String HOST_NAMES = PREFIX + "hostNames";

  /** The application's limit on a statement, in milliseconds. */
  public static final String STATEMENT_TIMEOUT = PREFIX + "statementTimeout";

  /** Present if a session is to have the server's time zone, and not the JVM's. */
  public static final String SERVER_TIME_ZONE = PREFIX + "serverTimeZone";

  /** What answers at the address, "direct" or "pooler", if the application or the string says. */
  public static final String ENDPOINT = PREFIX + "endpoint";

  private OwnParameters() {}

  public static boolean includes(String name) {
    return name.startsWith(PREFIX);
  }
}
