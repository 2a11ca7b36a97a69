package io.rockpool.quarkus.deployment;

import io.quarkus.arc.deployment.AdditionalBeanBuildItem;
import io.quarkus.arc.deployment.ValidationPhaseBuildItem.ValidationErrorBuildItem;
import io.quarkus.deployment.Capabilities;
import io.quarkus.deployment.Capability;
import io.quarkus.deployment.annotations.BuildProducer;
import io.quarkus.deployment.annotations.BuildStep;
import io.quarkus.deployment.annotations.ExecutionTime;
import io.quarkus.deployment.annotations.Record;
import io.quarkus.deployment.builditem.AdditionalIndexedClassesBuildItem;
import io.quarkus.deployment.builditem.CombinedIndexBuildItem;
import io.quarkus.deployment.builditem.FeatureBuildItem;
import io.quarkus.deployment.logging.LogCleanupFilterBuildItem;
import io.quarkus.hibernate.orm.deployment.HibernateOrmConfig;
import io.quarkus.hibernate.orm.deployment.HibernateOrmConfigPersistenceUnit.IdOptimizerType;
import io.quarkus.hibernate.orm.deployment.integration.HibernateOrmIntegrationStaticConfiguredBuildItem;
import io.quarkus.hibernate.orm.runtime.PersistenceUnitUtil;
import io.quarkus.resteasy.reactive.server.spi.UnwrappedExceptionBuildItem;
import io.quarkus.runtime.configuration.ConfigurationException;
import io.rockpool.hibernate.TenantOptimizer;
import io.rockpool.quarkus.AsTenant;
import io.rockpool.quarkus.runtime.AsTenantInterceptor;
import io.rockpool.quarkus.runtime.EnlistingDataSource;
import io.rockpool.quarkus.runtime.FactorySetup;
import io.rockpool.quarkus.runtime.HibernateRecorder;
import io.rockpool.quarkus.runtime.RequestSessions;
import io.rockpool.quarkus.runtime.RockpoolBeans;
import io.rockpool.quarkus.runtime.SessionTenants;
import io.rockpool.quarkus.runtime.Transactions;
import java.util.ArrayList;
import java.util.List;
import org.eclipse.microprofile.config.ConfigProvider;
import org.hibernate.annotations.TenantId;
import org.hibernate.exception.JDBCConnectionException;
import org.jboss.jandex.AnnotationInstance;

/** Adds Rockpool's beans to an application, each where the extension that it serves is present. */
public class RockpoolProcessor {
  /** Classes that may lack their libraries are named as text, so that they are not loaded. */
  private static final String RUNTIME = "io.rockpool.quarkus.runtime.";

  @BuildStep
  FeatureBuildItem feature() {
    return new FeatureBuildItem("rockpool");
  }

  /** Hibernate advises against naming the dialect, which here it has no database to learn from. */
  @BuildStep
  LogCleanupFilterBuildItem dialectAdvice() {
    return new LogCleanupFilterBuildItem("org.hibernate.orm.deprecation", "HHH90000025");
  }

  @BuildStep
  AdditionalBeanBuildItem beans(CombinedIndexBuildItem classes, Capabilities capabilities) {
    boolean hasColumns = !classes.getIndex().getAnnotations(TenantId.class).isEmpty();
    AdditionalBeanBuildItem.Builder beans =
        AdditionalBeanBuildItem.builder()
            .setUnremovable()
            .addBeanClasses(
                RockpoolBeans.class,
                Transactions.class,
                EnlistingDataSource.class,
                FactorySetup.class,
                RequestSessions.Stateful.class,
                RequestSessions.Stateless.class,
                hasColumns ? SessionTenants.ById.class : SessionTenants.ByKey.class);
    // Only an application that uses the annotation needs a RequestTenant bean.
    if (!classes.getIndex().getAnnotations(AsTenant.class).isEmpty()) {
      beans.addBeanClasses(AsTenant.class, AsTenantInterceptor.class);
    }
    if (capabilities.isPresent(Capability.SMALLRYE_HEALTH)) {
      beans.addBeanClass(RUNTIME + "RockpoolHealth");
    }
    return beans.build();
  }

  /** Quarkus files a result under the method's arguments, which say nothing of the tenant. */
  @BuildStep
  ValidationErrorBuildItem caches(CombinedIndexBuildItem classes) {
    String property = "rockpool.tenants.shared-caches";
    List<String> shared =
        ConfigProvider.getConfig().getOptionalValues(property, String.class).orElse(List.of());
    List<Throwable> errors = new ArrayList<>();
    for (AnnotationInstance use :
        classes.getIndex().getAnnotations("io.quarkus.cache.CacheResult")) {
      String cache = use.value("cacheName").asString();
      // The one without a name is on Quarkus's own interceptor.
      if (!cache.isEmpty() && use.value("keyGenerator") == null && !shared.contains(cache)) {
        errors.add(
            new ConfigurationException(
                ("The cache %s on %s would give one tenant's results to another. Give it a"
                        + " keyGenerator that includes Tenants.key(), or list it in %s")
                    .formatted(cache, use.target(), property)));
      }
    }
    return new ValidationErrorBuildItem(errors);
  }

  @BuildStep
  void statuses(Capabilities capabilities, BuildProducer<AdditionalIndexedClassesBuildItem> index) {
    if (capabilities.isPresent(Capability.RESTEASY_REACTIVE)) {
      String mapper = RUNTIME + "FailureMapper$";
      index.produce(
          new AdditionalIndexedClassesBuildItem(
              mapper + "OfLookup", mapper + "OfTransient", mapper + "OfLasting"));
    }
  }

  /** Lets the mappers see the failure inside Hibernate's. */
  @BuildStep
  UnwrappedExceptionBuildItem connectionFailures() {
    return new UnwrappedExceptionBuildItem(JDBCConnectionException.class);
  }

  @BuildStep
  @Record(ExecutionTime.STATIC_INIT)
  HibernateOrmIntegrationStaticConfiguredBuildItem hibernate(
      HibernateOrmConfig config, HibernateRecorder recorder) {
    var unit = config.defaultPersistenceUnit();
    if (!unit.multitenant().orElse("").equalsIgnoreCase("DATABASE")) {
      throw new ConfigurationException(
          "Remove quarkus.hibernate-orm.multitenant: with Rockpool, the TenantDirectory's strings"
              + " say whether a tenant has a database, a schema or rows");
    }
    String optimizer =
        switch (unit.mapping()
            .id()
            .optimizer()
            .idOptimizerDefault()
            .orElse(IdOptimizerType.POOLED_LO)) {
          case POOLED_LO -> TenantOptimizer.PooledLo.class.getName();
          case POOLED -> TenantOptimizer.Pooled.class.getName();
          case NONE -> "none";
        };
    return new HibernateOrmIntegrationStaticConfiguredBuildItem(
            "Rockpool", PersistenceUnitUtil.DEFAULT_PERSISTENCE_UNIT_NAME)
        .setInitListener(recorder.settings(optimizer));
  }
}
