package io.rockpool.example;

import io.rockpool.spring.TenantMigrations;
import io.rockpool.tenant.Tenants;
import java.sql.SQLException;
import java.time.Duration;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** A tenant's life: onboarding, a new password, offboarding. */
@RestController
@RequestMapping("/tenants/{id}")
class TenantController {
  private final TenantCatalog catalog;
  private final Tenants tenants;
  private final TenantMigrations migrations;

  TenantController(TenantCatalog catalog, Tenants tenants, TenantMigrations migrations) {
    this.catalog = catalog;
    this.tenants = tenants;
    this.migrations = migrations;
  }

  @PutMapping
  @ResponseStatus(HttpStatus.NO_CONTENT)
  void onboard(@PathVariable String id, @RequestParam(defaultValue = "DATABASE") Kind kind) {
    if (catalog.url(id) == null) {
      catalog.create(id, kind);
    }
    migrations.migrate(id);
  }

  /** Rockpool is not told. It asks the catalog again when a login is refused. */
  @PostMapping("/rotate")
  @ResponseStatus(HttpStatus.NO_CONTENT)
  void rotate(@PathVariable String id) {
    requireKnown(id);
    catalog.rotatePassword(id);
  }

  @DeleteMapping
  @ResponseStatus(HttpStatus.NO_CONTENT)
  void offboard(@PathVariable String id) throws SQLException {
    requireKnown(id);
    tenants.offboard(id, Duration.ofSeconds(10), () -> catalog.drop(id));
  }

  private void requireKnown(String id) {
    if (catalog.url(id) == null) {
      throw new ResponseStatusException(HttpStatus.NOT_FOUND, "Unknown tenant");
    }
  }
}
