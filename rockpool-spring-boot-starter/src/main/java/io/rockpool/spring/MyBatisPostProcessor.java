package io.rockpool.spring;

import io.rockpool.tenant.Tenants;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSessionFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;

/** Gives {@link MyBatisCaches} to each MyBatis factory on the tenants' {@code DataSource}. */
record MyBatisPostProcessor(ObjectProvider<Tenants> tenants) implements BeanPostProcessor {

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (bean instanceof SqlSessionFactory factory) {
      Configuration mybatis = factory.getConfiguration();
      if (mybatis.getEnvironment() != null
          && tenants.getObject().isBehind(mybatis.getEnvironment().getDataSource())
          && mybatis.getInterceptors().stream().noneMatch(MyBatisCaches.class::isInstance)) {
        MyBatisCaches caches = new MyBatisCaches(tenants.getObject(), mybatis);
        mybatis.addInterceptor(caches);
        tenants.getObject().addListener(caches);
      }
    }
    return bean;
  }
}
