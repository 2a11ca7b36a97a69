package io.rockpool.spring.shop;

import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;
import jakarta.persistence.ManyToOne;

@Entity
public class Item {
  @Id @GeneratedValue Long id;
  String name;

  @ManyToOne(fetch = FetchType.LAZY)
  Item parent;

  protected Item() {}

  Item(String name, Item parent) {
    this.name = name;
    this.parent = parent;
  }

  public String getName() {
    return name;
  }
}
