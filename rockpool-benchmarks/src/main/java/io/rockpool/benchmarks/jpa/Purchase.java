package io.rockpool.benchmarks.jpa;

import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;

@Entity
class Purchase {
  @Id
  @GeneratedValue(strategy = GenerationType.IDENTITY)
  long id;

  String tenant = "";
  long customerId;
}
