package io.rockpool.quarkus.runtime;

import io.quarkus.hibernate.orm.runtime.integration.HibernateOrmIntegrationStaticInitListener;
import io.quarkus.runtime.annotations.Recorder;
import java.util.function.BiConsumer;
import org.hibernate.boot.Metadata;
import org.hibernate.boot.spi.BootstrapContext;
import org.hibernate.cfg.AvailableSettings;

/** Changes the settings of the default persistence unit before Hibernate reads them. */
@Recorder
public class HibernateRecorder {

  /** {@code optimizer} is the name of the one that hands out blocks of sequence values. */
  public HibernateOrmIntegrationStaticInitListener settings(String optimizer) {
    return new HibernateOrmIntegrationStaticInitListener() {
      @Override
      public void contributeBootProperties(BiConsumer<String, Object> settings) {
        settings.accept(
            AvailableSettings.MULTI_TENANT_CONNECTION_PROVIDER, new SessionConnections());
        settings.accept(AvailableSettings.PREFERRED_POOLED_OPTIMIZER, optimizer);
      }

      @Override
      public void onMetadataInitialized(
          Metadata metadata, BootstrapContext context, BiConsumer<String, Object> settings) {}
    };
  }
}
