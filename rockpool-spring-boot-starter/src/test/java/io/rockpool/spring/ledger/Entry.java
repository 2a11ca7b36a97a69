package io.rockpool.spring.ledger;

import jakarta.persistence.Cacheable;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import org.hibernate.annotations.TenantId;

@Entity
@Cacheable
public class Entry {
  @Id Long id;
  @TenantId String tenant;

  protected Entry() {}

  Entry(long id) {
    this.id = id;
  }
}
