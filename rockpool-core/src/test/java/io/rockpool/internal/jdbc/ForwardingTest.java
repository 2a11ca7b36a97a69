package io.rockpool.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.sql.Array;
import java.sql.Blob;
import java.sql.CallableStatement;
import java.sql.Clob;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ParameterMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.Executor;
import org.junit.jupiter.api.Test;

/** Goes through every method of every wrapped interface, default methods included. */
class ForwardingTest extends OnOneConnection {
  /** What a stale object still does, none of which involves the server. */
  private static final Set<String> ANSWERED_WHEN_STALE =
      Set.of(
          "close",
          "free",
          "abort",
          "isClosed",
          "isValid",
          "getDriverMajorVersion",
          "getDriverMinorVersion",
          "getBaseType",
          "getBaseTypeName");

  /** The methods that the wrappers answer by themselves. */
  private static final Set<String> NOT_FORWARDED = Set.of("getConnection");

  private final List<List<Object>> received = new ArrayList<>();

  @Test
  void everyMethodOfAStaleObjectRefuses() throws Exception {
    db.execute("create type mood as enum ('ok')");
    Connection connection = db.getConnection();
    ResultSet row = firstRow(connection, "select 1::oid, '{ok}'::mood[]");
    PreparedStatement prepared = connection.prepareStatement("select 1");
    Map<Class<?>, Object> wrappers =
        Map.ofEntries(
            Map.entry(Connection.class, connection),
            Map.entry(Statement.class, row.getStatement()),
            Map.entry(PreparedStatement.class, prepared),
            Map.entry(CallableStatement.class, connection.prepareCall("{call now()}")),
            Map.entry(ResultSet.class, row),
            Map.entry(DatabaseMetaData.class, connection.getMetaData()),
            Map.entry(ResultSetMetaData.class, row.getMetaData()),
            Map.entry(ParameterMetaData.class, prepared.getParameterMetaData()),
            Map.entry(Array.class, row.getArray(2)),
            Map.entry(Blob.class, row.getBlob(1)),
            Map.entry(Clob.class, row.getClob(1)));
    connection.close();

    db.begin();
    db.execute("insert into item values (1)");
    for (Map.Entry<Class<?>, Object> wrapper : wrappers.entrySet()) {
      assertRefuses(wrapper.getKey(), wrapper.getValue());
    }
    Connection joined = db.getConnection();
    joined.close();
    assertRefuses(Connection.class, joined);
    assertThat(sessionsWhere("query like 'insert%'")).as("the server heard nothing").isOne();
    db.commit();
    assertThat(committedItems()).isOne();
  }

  private static void assertRefuses(Class<?> type, Object stale) throws Exception {
    for (Method method : methods(type, stale)) {
      Object[] arguments = arguments(method);
      if (!ANSWERED_WHEN_STALE.contains(method.getName())) {
        assertThatThrownBy(() -> method.invoke(stale, arguments), "%s", method)
            .cause()
            .as("%s", method)
            .hasFieldOrPropertyWithValue("SQLState", "08003");
      } else if (method.invoke(stale, arguments) instanceof Boolean answer) {
        assertThat(answer).as("%s", method).isEqualTo(method.getName().equals("isClosed"));
      }
    }
  }

  @Test
  void everyGeneratedMethodPassesItsArgumentsToTheSameMethod() throws Exception {
    BorrowedConnection owner = (BorrowedConnection) db.getConnection();
    assertForwards(Statement.class, new BorrowedStatement(owner, recorder(Statement.class)));
    assertForwards(
        CallableStatement.class,
        new BorrowedCallableStatement(owner, recorder(CallableStatement.class)));
    assertForwards(
        DatabaseMetaData.class,
        new BorrowedDatabaseMetaData(owner, recorder(DatabaseMetaData.class)));
    assertForwards(
        ResultSetMetaData.class,
        new BorrowedResultSetMetaData(owner, recorder(ResultSetMetaData.class)));
    assertForwards(
        ParameterMetaData.class,
        new BorrowedParameterMetaData(owner, recorder(ParameterMetaData.class)));
    assertForwards(Blob.class, new BorrowedBlob(owner, recorder(Blob.class)));
    assertForwards(Clob.class, new BorrowedClob(owner, recorder(Clob.class)));
    assertForwards(Array.class, new PlainArray(owner, recorder(Array.class)));
    assertForwards(ResultSet.class, new PlainResultSet(owner, recorder(ResultSet.class)));
    assertForwards(Connection.class, new PlainConnection(owner, recorder(Connection.class)));
  }

  private void assertForwards(Class<?> type, Object wrapper) throws Exception {
    for (Method method : methods(type, wrapper)) {
      Class<?> declarer = implementation(method, wrapper).getDeclaringClass();
      boolean decided = declarer.getEnclosingClass() == ForwardingTest.class;
      if (!decided && !NOT_FORWARDED.contains(method.getName())) {
        received.clear();
        Object[] arguments = arguments(method);
        method.invoke(wrapper, arguments);
        assertThat(received).as("%s", method).contains(call(method, arguments));
      }
    }
  }

  /** The methods of this release's interface, each of which the wrapper must implement itself. */
  private static List<Method> methods(Class<?> type, Object wrapper) throws Exception {
    List<Method> methods = new ArrayList<>(List.of(type.getMethods()));
    methods.removeIf(method -> Modifier.isStatic(method.getModifiers()));
    for (Method method : methods) {
      assertThat(implementation(method, wrapper).getDeclaringClass().getPackageName())
          .as("%s", method)
          .isEqualTo("io.rockpool.internal.jdbc");
    }
    return methods;
  }

  private static Method implementation(Method method, Object wrapper) throws Exception {
    return wrapper.getClass().getMethod(method.getName(), method.getParameterTypes());
  }

  private <T> T recorder(Class<T> type) {
    InvocationHandler handler =
        (proxy, method, arguments) -> {
          received.add(call(method, arguments == null ? new Object[0] : arguments));
          Class<?> returns = method.getReturnType();
          return Statement.class.isAssignableFrom(returns) ? recorder(returns) : zero(returns);
        };
    return type.cast(
        Proxy.newProxyInstance(getClass().getClassLoader(), new Class<?>[] {type}, handler));
  }

  private static List<Object> call(Method method, Object[] arguments) {
    return List.of(method.getName(), List.of(method.getParameterTypes()), Arrays.asList(arguments));
  }

  /** Arguments that differ by position, so that a swap shows. */
  private static Object[] arguments(Method method) {
    Class<?>[] types = method.getParameterTypes();
    Object[] arguments = new Object[types.length];
    for (int i = 0; i < types.length; i++) {
      Map<Class<?>, Object> samples =
          Map.of(
              int.class,
              i + 1,
              long.class,
              i + 1L,
              boolean.class,
              i % 2 == 0,
              String.class,
              "select " + i,
              Object.class,
              "value " + i,
              Class.class,
              String.class,
              Properties.class,
              new Properties(),
              Executor.class,
              (Executor) Runnable::run);
      arguments[i] = samples.getOrDefault(types[i], zero(types[i]));
    }
    return arguments;
  }

  private static Object zero(Class<?> type) {
    return type == void.class
        ? null
        : java.lang.reflect.Array.get(java.lang.reflect.Array.newInstance(type, 1), 0);
  }

  // The real subclasses need the driver's own classes. These fill in the decided methods only.

  private static final class PlainArray extends ForwardingArray {
    PlainArray(BorrowedConnection owner, Array raw) {
      super(owner, raw);
    }

    @Override
    public int getBaseType() {
      throw new AssertionError();
    }

    @Override
    public String getBaseTypeName() {
      throw new AssertionError();
    }
  }

  private static final class PlainResultSet extends ForwardingResultSet {
    PlainResultSet(BorrowedConnection owner, ResultSet raw) {
      super(owner, raw);
    }

    @Override
    public Statement getStatement() {
      throw new AssertionError();
    }
  }

  private static final class PlainConnection extends ForwardingConnection {
    private final BorrowedConnection owner;

    PlainConnection(BorrowedConnection owner, Connection raw) {
      super(owner.borrow, raw);
      this.owner = owner;
    }

    @Override
    BorrowedConnection connection() {
      return owner;
    }

    @Override
    public void close() throws SQLException {
      throw new AssertionError();
    }

    @Override
    public boolean isClosed() {
      throw new AssertionError();
    }

    @Override
    public void abort(Executor executor) {
      throw new AssertionError();
    }

    @Override
    public boolean isValid(int timeout) {
      throw new AssertionError();
    }

    @Override
    public void setClientInfo(String name, String value) {
      throw new AssertionError();
    }

    @Override
    public void setClientInfo(Properties properties) {
      throw new AssertionError();
    }
  }
}
