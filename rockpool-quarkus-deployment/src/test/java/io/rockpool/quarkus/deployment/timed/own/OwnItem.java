package io.rockpool.quarkus.deployment.timed.own;

import io.quarkus.hibernate.orm.panache.PanacheEntity;
import jakarta.persistence.Entity;
import jakarta.persistence.Table;

@Entity
@Table(name = "item")
public class OwnItem extends PanacheEntity {
  public String name;
}
