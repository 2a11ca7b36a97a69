package io.rockpool.benchmarks.jpa;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import org.hibernate.annotations.Immutable;

/** A row of the view. */
@Entity
@Immutable
class Invoice {
  @Id long id;
  String tenant = "";
  String email = "";
  long total;
}
