package io.rockpool.benchmarks.jpa;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;

/** A row that names its tenant. */
@Entity
public class Stock {
  @Id private int id;
  private int price;
  private String tenant = "";

  protected Stock() {}

  public int id() {
    return id;
  }

  public int price() {
    return price;
  }

  public String tenant() {
    return tenant;
  }
}
