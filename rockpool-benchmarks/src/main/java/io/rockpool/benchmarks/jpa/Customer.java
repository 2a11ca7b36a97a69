package io.rockpool.benchmarks.jpa;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;

@Entity
class Customer {
  @Id long id;
  String tenant = "";
  String email = "";
  int visits;
}
