package consumer.frameworks;

import io.rockpool.PoolRegistry;
import io.rockpool.hibernate.RockpoolHibernate;
import io.rockpool.tenant.Tenants;
import java.util.Map;
import org.hibernate.SessionFactory;
import org.hibernate.jpa.HibernatePersistenceConfiguration;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.jdbc.core.simple.JdbcClient;

@EnableAutoConfiguration
public class Main {
  private static final String QUERY = "select 6 * 7";

  public static void main(String[] args) {
    String url = System.getenv("DATABASE_URL");
    SpringApplication application = new SpringApplication(Main.class);
    application.setDefaultProperties(
        Map.of(
            "spring.datasource.url", url,
            "spring.main.banner-mode", "off",
            "logging.level.root", "error"));
    try (var context = application.run()) {
      PoolRegistry pools = context.getBean(PoolRegistry.class);
      int spring = context.getBean(JdbcClient.class).sql(QUERY).query(int.class).single();
      System.out.printf(
          "spring=%d pools=%d hibernate=%d%n",
          spring, pools.stats().pools(), throughHibernate(new Tenants(pools, id -> url)));
    }
  }

  private static int throughHibernate(Tenants tenants) {
    try (SessionFactory factory =
        new HibernatePersistenceConfiguration("consumer")
            .properties(RockpoolHibernate.settings(tenants, Map.of()))
            .createEntityManagerFactory()) {
      return tenants.call(
          "acme",
          () ->
              factory.fromTransaction(
                  session -> session.createNativeQuery(QUERY, Integer.class).getSingleResult()));
    }
  }
}
