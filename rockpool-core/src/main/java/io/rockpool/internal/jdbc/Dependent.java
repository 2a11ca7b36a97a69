package io.rockpool.internal.jdbc;

/** A wrapper that came from a connection, and keeps it reachable. */
abstract class Dependent extends Guard {
  private final BorrowedConnection connection;

  Dependent(BorrowedConnection connection) {
    super(connection.borrow);
    this.connection = connection;
  }

  @Override
  final BorrowedConnection connection() {
    return connection;
  }
}
