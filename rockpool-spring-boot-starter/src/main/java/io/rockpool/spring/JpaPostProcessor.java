package io.rockpool.spring;

import io.rockpool.hibernate.RockpoolHibernate;
import io.rockpool.tenant.Tenants;
import java.util.Objects;
import javax.sql.DataSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;

/**
 * Gives Rockpool's settings to the persistence units on the tenants' {@code DataSource}. A {@code
 * HibernatePropertiesCustomizer} would reach a unit on the catalog too.
 */
record JpaPostProcessor(ObjectProvider<Tenants> tenants) implements BeanPostProcessor {

  @Override
  public Object postProcessBeforeInitialization(Object bean, String name) {
    if (bean instanceof LocalContainerEntityManagerFactoryBean unit
        && tenants.getObject().isBehind(unit.getDataSource())) {
      DataSource source = Objects.requireNonNull(unit.getDataSource());
      unit.setJpaPropertyMap(
          RockpoolHibernate.settings(tenants.getObject(), source, unit.getJpaPropertyMap()));
    }
    return bean;
  }
}
