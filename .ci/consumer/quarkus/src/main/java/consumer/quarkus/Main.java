package consumer.quarkus;

import io.quarkus.hibernate.orm.panache.PanacheEntityBase;
import io.quarkus.narayana.jta.QuarkusTransaction;
import io.quarkus.runtime.QuarkusApplication;
import io.quarkus.runtime.annotations.QuarkusMain;
import io.rockpool.tenant.TenantDirectory;
import io.rockpool.tenant.Tenants;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import org.hibernate.annotations.Subselect;

/** Reads an entity as a tenant, in a packaged Quarkus application. */
@QuarkusMain
public class Main implements QuarkusApplication {
  @Entity
  @Subselect("select 42 as id")
  public static class Answer extends PanacheEntityBase {
    @Id public int id;
  }

  @Singleton
  static class Directory implements TenantDirectory {
    @Override
    public String url(String tenant) {
      return System.getenv("DATABASE_URL");
    }
  }

  @Inject Tenants tenants;

  @Override
  public int run(String... args) {
    Answer answer =
        tenants.call(
            "acme", () -> QuarkusTransaction.requiringNew().call(() -> Answer.findById(42)));
    System.out.println("quarkus=" + answer.id);
    return 0;
  }
}
