package io.rockpool.benchmarks.jpa;

import java.util.List;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.Query;

interface Lines extends JpaRepository<Line, Long> {
  @Query("from Line l join fetch l.product where l.purchaseId = ?1")
  List<Line> findWithProducts(long purchaseId);
}
