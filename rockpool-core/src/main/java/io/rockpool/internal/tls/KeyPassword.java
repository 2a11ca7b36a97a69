package io.rockpool.internal.tls;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.Properties;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.CallbackHandler;
import javax.security.auth.callback.PasswordCallback;
import javax.security.auth.callback.UnsupportedCallbackException;
import org.jspecify.annotations.Nullable;

/**
 * Supplies {@code sslpassword} during one login. pgjdbc's own handler keeps it for the connection's
 * life, and prompts on the console when there is none.
 */
public final class KeyPassword implements CallbackHandler {
  private static final String PASSWORD = "rockpool.keyPassword";

  private final char[] password;

  public KeyPassword(Properties properties) {
    this((char[]) requireNonNull(properties.get(PASSWORD)));
  }

  KeyPassword(char[] password) {
    this.password = password;
  }

  void wipe() {
    Arrays.fill(password, '\0');
  }

  /** Returns what wipes the password, to be run after the login. */
  public static Runnable install(Properties properties, @Nullable String fromString) {
    String given = properties.getProperty("sslpassword", fromString);
    if (properties.putIfAbsent("sslpasswordcallback", KeyPassword.class.getName()) != null) {
      if (given != null) {
        properties.setProperty("sslpassword", given);
      }
      return () -> {};
    }
    char[] copy = given == null ? new char[0] : given.toCharArray();
    properties.put(PASSWORD, copy);
    return new KeyPassword(copy)::wipe;
  }

  @Override
  public void handle(Callback[] callbacks) throws UnsupportedCallbackException {
    for (Callback callback : callbacks) {
      if (!(callback instanceof PasswordCallback asked)) {
        throw new UnsupportedCallbackException(callback);
      }
      asked.setPassword(password);
    }
  }
}
