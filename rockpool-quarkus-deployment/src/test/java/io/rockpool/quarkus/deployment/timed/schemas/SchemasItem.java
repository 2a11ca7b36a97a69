package io.rockpool.quarkus.deployment.timed.schemas;

import io.quarkus.hibernate.orm.panache.PanacheEntity;
import jakarta.persistence.Entity;
import jakarta.persistence.Table;

@Entity
@Table(name = "item")
public class SchemasItem extends PanacheEntity {
  public String name;
}
