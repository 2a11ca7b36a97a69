package io.rockpool.benchmarks.jpa;

import io.rockpool.benchmarks.app.JdbcShop;
import java.util.List;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.NativeQuery;

interface Products extends JpaRepository<Product, Long> {
  @NativeQuery(JdbcShop.SEARCH_SQL)
  List<Product> search(String tenant, String like, String nearest);
}
