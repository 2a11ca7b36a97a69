package io.rockpool.spring.shop;

import org.springframework.data.jpa.repository.JpaRepository;

interface Items extends JpaRepository<Item, Long> {
  Item findByParentNotNull();
}
