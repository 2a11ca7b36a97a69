package io.rockpool.spring;

import io.rockpool.hibernate.RockpoolHibernate;
import io.rockpool.tenant.Tenants;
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
      unit.setJpaPropertyMap(
          RockpoolHibernate.settings(tenants.getObject(), unit.getJpaPropertyMap()));
    }
    return bean;
  }
}
