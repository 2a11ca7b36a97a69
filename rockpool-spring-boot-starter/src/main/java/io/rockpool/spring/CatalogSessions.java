package io.rockpool.spring;

import jakarta.transaction.TransactionManager;
import java.lang.annotation.Annotation;
import java.util.Arrays;
import java.util.Optional;
import javax.sql.DataSource;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.beans.factory.support.AutowireCandidateQualifier;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.session.jdbc.config.annotation.SpringSessionDataSource;
import org.springframework.session.jdbc.config.annotation.SpringSessionTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * Puts Spring Session's tables in the catalog, unless the application has chosen a database for
 * them. A session is read before the request's tenant is known, and expires with no tenant set.
 */
final class CatalogSessions implements BeanFactoryPostProcessor {
  private static final String TRANSACTIONS = "springSessionTransactionOperations";

  @Override
  public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
    Optional<String> source = find(beans, DataSource.class, SpringSessionDataSource.class);
    if (source.isEmpty()) {
      source = find(beans, DataSource.class, Catalog.class);
      source.ifPresent(
          catalog ->
              ((AbstractBeanDefinition) beans.getBeanDefinition(catalog))
                  .addQualifier(new AutowireCandidateQualifier(SpringSessionDataSource.class)));
    }
    if (!beans.containsBean(TRANSACTIONS)
        && find(beans, TransactionManager.class, SpringSessionTransactionManager.class).isEmpty()) {
      source.ifPresent(name -> addTransactions(beans, name));
    }
  }

  /** Spring Session would use the application's transaction manager, which needs a tenant. */
  private static void addTransactions(ConfigurableListableBeanFactory beans, String source) {
    RootBeanDefinition definition =
        new RootBeanDefinition(
            TransactionTemplate.class,
            () -> {
              TransactionTemplate template =
                  new TransactionTemplate(
                      new JdbcTransactionManager(beans.getBean(source, DataSource.class)));
              template.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
              return template;
            });
    definition.setDefaultCandidate(false);
    ((BeanDefinitionRegistry) beans).registerBeanDefinition(TRANSACTIONS, definition);
  }

  private static Optional<String> find(
      ConfigurableListableBeanFactory beans, Class<?> type, Class<? extends Annotation> qualifier) {
    return Arrays.stream(beans.getBeanNamesForType(type, true, false))
        .filter(name -> beans.findAnnotationOnBean(name, qualifier, false) != null)
        .findFirst();
  }
}
