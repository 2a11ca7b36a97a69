package io.rockpool.quarkus.deployment.shop;

import io.quarkus.hibernate.orm.panache.PanacheEntity;
import jakarta.persistence.Cacheable;
import jakarta.persistence.Entity;

@Entity
@Cacheable
public class Item extends PanacheEntity {
  public String name;

  public static long add(String name) {
    Item item = new Item();
    item.name = name;
    item.persist();
    return item.id;
  }
}
