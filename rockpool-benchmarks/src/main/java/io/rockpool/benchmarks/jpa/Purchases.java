package io.rockpool.benchmarks.jpa;

import java.util.List;
import org.springframework.data.jpa.repository.JpaRepository;

interface Purchases extends JpaRepository<Purchase, Long> {
  List<Purchase> findTop3ByCustomerIdOrderById(long customerId);
}
