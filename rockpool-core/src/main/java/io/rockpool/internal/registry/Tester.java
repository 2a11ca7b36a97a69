package io.rockpool.internal.registry;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.rockpool.ConnectionReport;
import io.rockpool.ConnectionReport.Failure;
import io.rockpool.ConnectionReport.Reason;
import io.rockpool.ConnectionReport.Step;
import io.rockpool.ConnectionReport.Success;
import io.rockpool.internal.pgjdbc.DriverConnection;
import io.rockpool.internal.pgjdbc.LoginFailure;
import io.rockpool.internal.pgjdbc.PhysicalConnection;
import io.rockpool.internal.pgjdbc.PhysicalConnection.CloseMode;
import io.rockpool.internal.registry.Failover.Choice;
import io.rockpool.internal.target.Access;
import io.rockpool.internal.target.Address;
import io.rockpool.internal.target.Errors;
import io.rockpool.internal.target.Literals;
import io.rockpool.internal.target.Policy;
import io.rockpool.internal.target.Route;
import io.rockpool.internal.target.SessionSettings;
import io.rockpool.internal.target.Share;
import io.rockpool.internal.target.Source;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Tests a string with one login of its own. It makes no pool, takes no slot and tells the pools
 * nothing, so a string that is being corrected meets no memory of its earlier failures.
 */
public final class Tester {
  private static final int MAX_TEXT_LENGTH = 500;

  /** The JDK's TLS errors quote the class of their cause, which means nothing to a customer. */
  private static final Pattern JAVA_CLASS =
      Pattern.compile("\\b(?:javax?|sun)\\.[\\w.]+Exception: ");

  /** The server leaves out the schemas that do not exist, and those that the user may not use. */
  private static final String USABLE_SCHEMAS =
      "SELECT pg_catalog.unnest(pg_catalog.current_schemas(false))"
          + " FROM pg_catalog.set_config('search_path', %s, true)";

  private static final String READ_ONLY =
      "SELECT pg_catalog.current_setting('default_transaction_read_only')"
          + " UNION ALL SELECT pg_catalog.current_setting('transaction_read_only')";

  private final Registry registry;
  private final long deadline;
  private Policy policy;

  /** The step that an exception from here on belongs to. */
  private Step step = Step.STRING;

  private Tester(Registry registry) {
    this.registry = registry;
    this.policy = registry.settings.policy();
    this.deadline = System.nanoTime() + registry.settings.acquireTimeout().toNanos();
  }

  /** Throws only if the registry is closed or the thread is interrupted. */
  public static ConnectionReport test(Registry registry, Source source) throws SQLException {
    registry.checkOpen();
    Tester tester = new Tester(registry);
    ConnectionReport report;
    try {
      report = tester.tryHosts(source);
    } catch (SQLException e) {
      report = failure(tester.step, LoginFailure.reasonFor(tester.step, e), e);
    }
    registry.checkOpen();
    if (report instanceof Failure && Thread.currentThread().isInterrupted()) {
      throw Failures.interrupted();
    }
    return report;
  }

  /** Of several hosts that all fail, the one that got furthest says most. */
  private ConnectionReport tryHosts(Source source) throws SQLException {
    Access access = source.access();
    step = Step.POLICY;
    registry.access(access);
    policy = policy.forTarget(access.target());
    Profile profile = registry.settings.profiles().of(Access.withoutSecrets(access.target()));
    step = Step.PASSWORD;
    String password = access.password();
    List<Choice> choices =
        Failover.order(
            access.target().hosts(),
            profile.parameters.get("targetServerType"),
            false,
            null,
            host -> false);
    Failure furthest = null;
    for (int i = 0; i < choices.size(); i++) {
      long nanos = (deadline - System.nanoTime()) / (choices.size() - i);
      Properties properties = properties(access, profile, choices.get(i), password);
      Address host = choices.get(i).host();
      Share server = Share.of(access.target(), Route.of(access.target(), host, profile.parameters));
      PhysicalConnection connection = new PhysicalConnection(host, server, registry.peers);
      LoginFailure failed =
          connection.logIn(properties, access, policy, registry.network, () -> {}, nanos);
      if (failed == null) {
        return describe(connection, profile.key.settings());
      }
      Failure failure = failure(failed.step(), failed.reason(), failed.error());
      if (failed.kind() == LoginFailure.Kind.REJECTED) {
        return failure;
      }
      furthest =
          furthest == null || failure.step().compareTo(furthest.step()) > 0 ? failure : furthest;
    }
    return requireNonNull(furthest);
  }

  private Properties properties(
      Access access, Profile profile, Choice choice, @Nullable String password)
      throws SQLException {
    try {
      Properties properties =
          profile.loginProperties(policy, access, choice.host(), password, profile.key.settings());
      properties.setProperty("targetServerType", choice.serverType());
      return properties;
    } catch (SQLException e) {
      // The policy has passed, so it is the certificates that are read here, or the options' size.
      step =
          String.valueOf(e.getMessage()).startsWith("Invalid connection string")
              ? Step.STRING
              : Step.TLS;
      throw e;
    }
  }

  private ConnectionReport describe(PhysicalConnection connection, SessionSettings settings)
      throws SQLException {
    step = Step.DATABASE;
    CloseMode mode = CloseMode.BUSY;
    try {
      DriverConnection driver = connection.driver();
      List<String> readOnly =
          connection.within(
              deadline - System.nanoTime(), () -> driver.run(carried(driver) + READ_ONLY));
      String path = settings.values().get(SessionSettings.SEARCH_PATH);
      String missing =
          path == null
              ? null
              : connection
                  .within(deadline - System.nanoTime(), () -> missingSchema(driver, path))
                  .orElse(null);
      mode = CloseMode.IDLE;
      if (missing != null) {
        String message =
            "The schema \"" + missing + "\" does not exist, or the user may not use it";
        return failure(Step.DATABASE, Reason.UNKNOWN_SCHEMA, message, "3F000");
      }
      // Distributions add their own name and build after the number.
      String version = oneLine(driver.reportedSettings().get("server_version")).split(" ", 2)[0];
      return new Success(version, connection.tlsVersion(), readOnly.contains("on"));
    } catch (SQLException | RuntimeException e) {
      // The server's words are left out, as it may know the password by now.
      throw new SQLException("The server accepted the login, but did not answer a query", "08006");
    } finally {
      PhysicalConnection.close(List.of(connection), mode);
    }
  }

  /** Gives one text the settings that a pooler has kept from the login. */
  private static String carried(DriverConnection driver) {
    return DriverConnection.setLocally(driver.carried());
  }

  private static Optional<String> missingSchema(DriverConnection driver, String path)
      throws SQLException {
    List<String> usable =
        driver.run(carried(driver) + USABLE_SCHEMAS.formatted(Literals.quote(path)));
    return SessionSettings.schemasOf(path).stream()
        .filter(name -> !name.matches("\\$user|pg_temp|") && !usable.contains(name))
        .findFirst();
  }

  private static Failure failure(Step step, Reason reason, SQLException error) {
    return failure(step, reason, error.getMessage(), oneLine(error.getSQLState()));
  }

  /** Makes a failure whose message is fit for whoever gave the string. */
  public static Failure failure(Step step, Reason reason, @Nullable String message, String state) {
    String plain =
        requireNonNullElse(message, "").split(Pattern.quote(Errors.FOR_DEVELOPERS), 2)[0];
    return new Failure(
        step, reason, JAVA_CLASS.matcher(oneLine(plain)).replaceAll(""), reason.hint(), state);
  }

  private static String oneLine(@Nullable String text) {
    String line = requireNonNullElse(text, "").replaceAll("[\\p{C}\\p{Z}]+", " ").strip();
    return line.codePoints()
        .limit(MAX_TEXT_LENGTH)
        .mapToObj(Character::toString)
        .collect(joining());
  }
}
