package io.rockpool.benchmarks.jpa;

import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.ManyToOne;

@Entity
class Line {
  @Id
  @GeneratedValue(strategy = GenerationType.IDENTITY)
  long id;

  String tenant = "";
  long purchaseId;
  int quantity;

  @SuppressWarnings("NullAway.Init") // Hibernate or the buyer sets it.
  @ManyToOne(fetch = FetchType.LAZY)
  Product product;
}
