package io.rockpool.benchmarks.jpa;

import java.util.Optional;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.NativeQuery;

interface Customers extends JpaRepository<Customer, Long> {
  @NativeQuery("select * from customer where email = cast(? as citext)")
  Optional<Customer> findByEmail(String email);
}
