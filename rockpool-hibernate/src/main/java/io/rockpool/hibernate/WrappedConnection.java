package io.rockpool.hibernate;

import io.rockpool.tenant.Tenants;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Takes a session's connection through the application's wrappers of the tenants' {@code
 * DataSource}. A lazy wrapper borrows only at the first statement, perhaps while another tenant is
 * current, so each call on its connection is redirected to the session's tenant as well.
 */
final class WrappedConnection implements InvocationHandler {
  private final Tenants tenants;
  private final Tenants.Call<Connection, SQLException> session;

  // Only the thread that uses the session touches these.
  private @Nullable Connection borrowed;
  private @Nullable Connection wrapper;

  private WrappedConnection(Tenants tenants, Tenants.Call<Connection, SQLException> session) {
    this.tenants = tenants;
    this.session = session;
  }

  static Connection open(
      Tenants tenants, DataSource through, Tenants.Call<Connection, SQLException> session)
      throws SQLException {
    return new WrappedConnection(tenants, session).open(through);
  }

  private Connection open(DataSource through) throws SQLException {
    boolean ready = false;
    try {
      Connection given = tenants.redirect(this::borrow, through::getConnection);
      wrapper = given;
      // A lazy wrapper may have borrowed once already, to learn the defaults, and let go again.
      Connection result =
          borrowed != null && !borrowed.isClosed()
              ? given
              : (Connection)
                  Proxy.newProxyInstance(
                      Connection.class.getClassLoader(), new Class<?>[] {Connection.class}, this);
      ready = true;
      return result;
    } finally {
      if (!ready && borrowed != null) {
        borrowed.close();
      }
    }
  }

  private Connection borrow() throws SQLException {
    Connection connection = session.call();
    borrowed = connection;
    return connection;
  }

  @Override
  @SuppressWarnings("ReferenceEquality")
  public @Nullable Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
    if (method.getName().equals("equals")) {
      return proxy == arguments[0];
    }
    try {
      return tenants.<@Nullable Object, ReflectiveOperationException>redirect(
          this::borrow, () -> method.invoke(wrapper, arguments));
    } catch (InvocationTargetException e) {
      throw e.getTargetException();
    }
  }
}
