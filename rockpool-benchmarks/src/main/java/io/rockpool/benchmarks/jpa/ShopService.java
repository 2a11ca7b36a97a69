package io.rockpool.benchmarks.jpa;

import io.rockpool.benchmarks.app.Operation;
import io.rockpool.benchmarks.app.Visit;
import java.util.List;
import java.util.Optional;
import org.springframework.transaction.annotation.Transactional;

/** The application's operations on its repositories. */
class ShopService {
  private final Customers customers;
  private final Products products;
  private final Purchases purchases;
  private final Lines lines;
  private final Invoices invoices;

  ShopService(
      Customers customers, Products products, Purchases purchases, Lines lines, Invoices invoices) {
    this.customers = customers;
    this.products = products;
    this.purchases = purchases;
    this.lines = lines;
    this.invoices = invoices;
  }

  @Transactional(readOnly = true)
  public void read(Operation operation, Visit visit) {
    run(operation, visit);
  }

  @Transactional
  public void write(Operation operation, Visit visit) {
    run(operation, visit);
  }

  /** Outside a transaction, Spring Data runs this in a read-only one of its own. */
  public Customer findById(Visit visit) {
    return own(customers.findById(visit.customer()), visit);
  }

  private void run(Operation operation, Visit visit) {
    switch (operation) {
      case LOG_IN -> own(customers.findByEmail(visit.email()), visit);
      case SEARCH -> {
        List<Product> found = products.search(visit.tenant(), visit.word(), visit.word());
        visit.check(found.size() == 1);
        visit.check(found.get(0).tenant, found.get(0).id == visit.product());
      }
      case INVOICE -> {
        Optional<Invoice> invoice = invoices.findById(visit.purchase());
        visit.check(invoice.isPresent());
        visit.check(invoice.get().tenant, invoice.get().total == visit.total());
        List<Line> found = lines.findWithProducts(visit.purchase());
        visit.check(found.size() == Visit.LINES);
        found.forEach(line -> visit.check(line.product.tenant, line.quantity == 1));
      }
      case HISTORY -> {
        long customer = findById(visit).id;
        List<Purchase> found = purchases.findTop3ByCustomerIdOrderById(customer);
        visit.check(found.size() == Visit.HISTORY);
        found.forEach(purchase -> visit.check(purchase.tenant, purchase.customerId == customer));
      }
      case COUNT_VISIT -> findById(visit).visits++;
      case BUY -> buy(visit);
    }
  }

  private void buy(Visit visit) {
    Purchase purchase = new Purchase();
    purchase.tenant = visit.tenant();
    purchase.customerId = visit.customer();
    Line line = new Line();
    line.tenant = visit.tenant();
    line.purchaseId = purchases.save(purchase).id;
    line.product = products.getReferenceById(visit.product());
    line.quantity = 2;
    lines.save(line);
  }

  private static Customer own(Optional<Customer> found, Visit visit) {
    visit.check(found.isPresent());
    visit.check(found.get().tenant, found.get().id == visit.customer());
    return found.get();
  }
}
