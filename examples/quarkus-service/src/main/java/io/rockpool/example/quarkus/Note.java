package io.rockpool.example.quarkus;

import io.quarkus.hibernate.orm.panache.PanacheEntity;
import jakarta.persistence.Entity;
import org.hibernate.annotations.TenantId;
import org.jspecify.annotations.Nullable;

/** One tenant's note. Hibernate fills in the tenant. */
@Entity
public class Note extends PanacheEntity {
  @TenantId public @Nullable String tenant;
  public String body = "";
}
