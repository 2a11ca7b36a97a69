package io.rockpool.demo;

import java.io.InputStream;
import java.io.PrintStream;

/** The command line. Exits with 0 if all held, 1 if not, and 2 if it could not start. */
public final class Main {
  private Main() {}

  public static void main(String[] args) throws InterruptedException {
    // After Ctrl-C the embedded server stops under the traffic, which is no failure to report.
    Runtime.getRuntime().addShutdownHook(new Thread(Main::fallSilent));
    System.exit(run(System.in, System.out, System.err, args));
  }

  private static void fallSilent() {
    System.out.close();
    System.err.close();
  }

  static int run(InputStream in, PrintStream out, PrintStream err, String... args)
      throws InterruptedException {
    try {
      Options options = Options.parse(args);
      if (options.help) {
        out.print(Options.usage());
        return 0;
      }
      try (Tenants tenants =
          options.hasOwnStrings()
              ? OwnTenants.open(options, in, out)
              : EmbeddedTenants.start(options, out)) {
        return Demo.run(options, tenants, out) ? 0 : 1;
      }
    } catch (CannotStart e) {
      err.println("demo: " + e.getMessage());
      return 2;
    }
  }
}
