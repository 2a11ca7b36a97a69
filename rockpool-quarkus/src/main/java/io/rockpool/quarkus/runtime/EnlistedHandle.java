package io.rockpool.quarkus.runtime;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import org.jspecify.annotations.Nullable;

/** One caller's use of a transaction's connection. It cannot end the transaction. */
final class EnlistedHandle implements InvocationHandler {
  private final Connection connection;
  private boolean closed;

  private EnlistedHandle(Connection connection) {
    this.connection = connection;
  }

  static Connection on(Connection connection) {
    return (Connection)
        Proxy.newProxyInstance(
            EnlistedHandle.class.getClassLoader(),
            new Class<?>[] {Connection.class},
            new EnlistedHandle(connection));
  }

  @Override
  @SuppressWarnings("ReferenceEquality")
  public @Nullable Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
    return switch (method.getName()) {
      case "close" -> {
        closed = true;
        yield null;
      }
      case "isClosed" -> closed || connection.isClosed();
      case "equals" -> proxy == arguments[0];
      case "hashCode", "toString" -> method.invoke(connection);
      default -> forward(method, arguments);
    };
  }

  private @Nullable Object forward(Method method, Object[] arguments) throws Throwable {
    if (closed) {
      throw new SQLNonTransientConnectionException("The connection is closed.", "08003");
    }
    if (endsTransaction(method, arguments)) {
      throw new SQLException(
          method.getName() + " is not allowed: the JTA transaction commits or rolls back", "2D000");
    }
    try {
      return method.invoke(connection, arguments);
    } catch (InvocationTargetException e) {
      throw e.getTargetException();
    }
  }

  private static boolean endsTransaction(Method method, Object[] arguments) {
    return switch (method.getName()) {
      case "commit", "rollback" -> method.getParameterCount() == 0;
      case "setAutoCommit" -> (boolean) arguments[0];
      default -> false;
    };
  }
}
