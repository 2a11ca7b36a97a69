package io.rockpool.hibernate;

import java.util.Map;
import org.hibernate.binder.internal.TenantIdBinder;
import org.hibernate.boot.ResourceStreamLocator;
import org.hibernate.boot.spi.AdditionalMappingContributions;
import org.hibernate.boot.spi.AdditionalMappingContributor;
import org.hibernate.boot.spi.InFlightMetadataCollector;
import org.hibernate.boot.spi.MetadataBuildingContext;
import org.hibernate.cfg.AvailableSettings;
import org.hibernate.engine.config.spi.ConfigurationService;
import org.hibernate.engine.spi.FilterDefinition;
import org.hibernate.metamodel.mapping.JdbcMapping;
import org.hibernate.type.descriptor.java.JavaType;
import org.hibernate.type.internal.BasicTypeImpl;

/**
 * Finds out whether a factory has {@code @TenantId} columns. Public only because Hibernate finds it
 * as a service; it leaves factories without Rockpool's settings alone.
 */
public final class TenantMappings implements AdditionalMappingContributor {

  @Override
  public String getContributorName() {
    return "rockpool";
  }

  @Override
  public void contribute(
      AdditionalMappingContributions contributions,
      InFlightMetadataCollector metadata,
      ResourceStreamLocator resources,
      MetadataBuildingContext context) {
    Object setting =
        context
            .getBootstrapContext()
            .getServiceRegistry()
            .requireService(ConfigurationService.class)
            .getSettings()
            .get(AvailableSettings.MULTI_TENANT_IDENTIFIER_RESOLVER);
    if (!(setting instanceof TenantResolver resolver)) {
      return;
    }
    FilterDefinition filter = metadata.getFilterDefinition(TenantIdBinder.FILTER_NAME);
    JdbcMapping column =
        filter == null ? null : filter.getParameterJdbcMapping(TenantIdBinder.PARAMETER_NAME);
    if (filter == null || column == null) {
      resolver.useKeys();
      return;
    }
    @SuppressWarnings("unchecked") // only values of the type itself are ever given to it
    JavaType<Object> type = (JavaType<Object>) column.getJavaTypeDescriptor();
    ColumnType keyed = new ColumnType(resolver.useColumns(type));
    // Hibernate takes the type of its tenant identifiers from this filter's parameter.
    metadata.addFilterDefinition(
        new FilterDefinition(
            filter.getFilterName(),
            filter.getDefaultFilterCondition(),
            filter.isAutoEnabled(),
            filter.isAppliedToLoadByKey(),
            Map.of(TenantIdBinder.PARAMETER_NAME, new BasicTypeImpl<>(keyed, column.getJdbcType())),
            Map.of()));
  }
}
