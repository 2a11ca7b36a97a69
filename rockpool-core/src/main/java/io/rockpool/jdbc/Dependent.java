package io.rockpool.jdbc;

/** A wrapper that came from a connection, and keeps it reachable. */
abstract class Dependent extends Guard {
  private final LeasedConnection connection;

  Dependent(LeasedConnection connection) {
    super(connection.lease);
    this.connection = connection;
  }

  @Override
  final LeasedConnection connection() {
    return connection;
  }
}
