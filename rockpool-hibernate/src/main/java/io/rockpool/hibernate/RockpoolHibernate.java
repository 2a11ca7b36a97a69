package io.rockpool.hibernate;

import io.rockpool.tenant.Tenants;
import jakarta.persistence.EntityManagerFactory;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import javax.sql.DataSource;
import org.hibernate.cfg.AvailableSettings;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives each Hibernate session the database of the tenant that is current when it opens.
 *
 * <pre>{@code
 * SessionFactory factory =
 *     new HibernatePersistenceConfiguration("shop")
 *         .managedClass(Item.class)
 *         .properties(RockpoolHibernate.settings(tenants, Map.of()))
 *         .createEntityManagerFactory();
 * }</pre>
 */
public final class RockpoolHibernate {
  private static final Logger log = LoggerFactory.getLogger(RockpoolHibernate.class);

  private RockpoolHibernate() {}

  /**
   * The settings to build a factory with. That factory starts without touching any database.
   *
   * @param own the application's Hibernate settings, which the result includes
   */
  public static Map<String, Object> settings(Tenants tenants, Map<String, ?> own) {
    return settings(tenants, tenants.dataSource(), own);
  }

  /**
   * As {@link #settings(Tenants, Map)}, with every connection taken through {@code wrapper}.
   *
   * @param wrapper a {@code DataSource} around {@link Tenants#dataSource()}, such as one that
   *     traces statements or borrows lazily
   */
  public static Map<String, Object> settings(
      Tenants tenants, DataSource wrapper, Map<String, ?> own) {
    Map<String, Object> settings = new HashMap<>(own);
    TenantResolver resolver = new TenantResolver(tenants);
    settings.put(AvailableSettings.MULTI_TENANT_IDENTIFIER_RESOLVER, resolver);
    settings.put(
        AvailableSettings.MULTI_TENANT_CONNECTION_PROVIDER,
        new TenantConnections(resolver, wrapper));
    settings.put(AvailableSettings.ALLOW_METADATA_ON_BOOT, "false");
    settings.putIfAbsent(AvailableSettings.JAKARTA_HBM2DDL_DB_NAME, "PostgreSQL");
    useTenantOptimizer(settings);
    skipSchemaActions(settings);
    return settings;
  }

  /** Whether {@code factory} was built with the {@link #settings} for {@code tenants}. */
  public static boolean serves(EntityManagerFactory factory, Tenants tenants) {
    Object resolver =
        factory.unwrap(SessionFactoryImplementor.class).getCurrentTenantIdentifierResolver();
    return resolver instanceof TenantResolver ours && ours.tenants().equals(tenants);
  }

  private static void useTenantOptimizer(Map<String, Object> settings) {
    String setting = AvailableSettings.PREFERRED_POOLED_OPTIMIZER;
    switch (settings.getOrDefault(setting, "").toString().strip().toLowerCase(Locale.ROOT)) {
      case "", "pooled" -> settings.put(setting, TenantOptimizer.Pooled.class.getName());
      case "pooled-lo", "pooled-lotl" ->
          settings.put(setting, TenantOptimizer.PooledLo.class.getName());
      default -> {} // the others read the sequence differently, and so must stay
    }
  }

  private static void skipSchemaActions(Map<String, Object> settings) {
    for (String setting :
        List.of(
            AvailableSettings.HBM2DDL_AUTO, AvailableSettings.JAKARTA_HBM2DDL_DATABASE_ACTION)) {
      Object action = settings.put(setting, "none");
      if (action != null && !action.toString().equalsIgnoreCase("none")) {
        log.warn("Skipping {}={}: no tenant is set at startup", setting, action);
      }
    }
  }
}
