package io.rockpool.poolers;

import io.rockpool.ConnectionString;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A tenant of the {@link Shop}. Its name is that of a schema, of a role and of some rows. */
record Customer(Kind kind, String name) {
  /** The login as it is, with no tenant. */
  static final Customer NOBODY = new Customer(Kind.NONE, "");

  enum Kind {
    SCHEMA,
    ROW,
    ROLE,
    NONE;

    Customer customer(int number) {
      return new Customer(this, "t" + number);
    }

    List<Customer> customers(int count) {
      return IntStream.rangeClosed(1, count).mapToObj(this::customer).toList();
    }
  }

  static List<Kind> kinds() {
    return List.of(Kind.SCHEMA, Kind.ROW, Kind.ROLE);
  }

  /** Two of each kind take turns, and the first comes back. Then comes the login by itself. */
  static List<Customer> inTurn() {
    Stream<Customer> tenants =
        kinds().stream().flatMap(kind -> IntStream.of(1, 2, 1).mapToObj(kind::customer));
    return Stream.concat(tenants, Stream.of(NOBODY)).toList();
  }

  ConnectionString in(ConnectionString login) {
    return switch (kind) {
      case SCHEMA -> login.withSchema(name);
      case ROW -> login.withSetting("app.tenant", name);
      case ROLE -> login.withRole(name);
      case NONE -> login;
    };
  }

  /** The same for the bare driver's {@code options}. */
  String options() {
    return switch (kind) {
      case SCHEMA -> "-c search_path=" + name;
      case ROW -> "-c app.tenant=" + name;
      case ROLE -> "-c role=" + name;
      case NONE -> "";
    };
  }
}
