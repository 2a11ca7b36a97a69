import io.rockpool.testkit.PostgresServer;

/** Runs a command with {@code DATABASE_URL} set to a login on a fresh embedded PostgreSQL. */
public final class WithPostgres {
  public static void main(String[] command) throws Exception {
    int status;
    try (PostgresServer server = PostgresServer.builder().start()) {
      ProcessBuilder process = new ProcessBuilder(command).inheritIO();
      process.environment().put("DATABASE_URL", server.newTenant().url());
      status = process.start().waitFor();
    }
    System.exit(status);
  }
}
