package io.rockpool.quarkus.deployment.timed.plain;

import io.quarkus.hibernate.orm.panache.PanacheEntity;
import jakarta.persistence.Entity;
import jakarta.persistence.Table;

@Entity
@Table(name = "item")
public class PlainItem extends PanacheEntity {
  public String name;
}
