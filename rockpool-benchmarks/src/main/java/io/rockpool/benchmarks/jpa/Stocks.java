package io.rockpool.benchmarks.jpa;

import org.springframework.data.repository.CrudRepository;

interface Stocks extends CrudRepository<Stock, Integer> {}
