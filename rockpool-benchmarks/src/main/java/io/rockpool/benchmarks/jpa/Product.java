package io.rockpool.benchmarks.jpa;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;

@Entity
class Product {
  @Id long id;
  String tenant = "";
  String name = "";
  int price;
}
