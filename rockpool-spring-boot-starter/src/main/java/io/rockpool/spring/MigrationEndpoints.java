package io.rockpool.spring;

import io.rockpool.tenant.Tenants;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import javax.sql.DataSource;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.context.ApplicationContext;

/**
 * Boot's {@code flyway} and {@code liquibase} endpoints read the history of every such bean. This
 * hides the tenants' bean from them while no tenant is set, and they report on the others.
 *
 * @param endpointType Boot's endpoint
 * @param endpoint its constructor
 * @param toolType the beans that it reports on
 * @param sourceOf gives the {@code DataSource} of such a bean
 */
record MigrationEndpoints<E, T>(
    ApplicationContext context,
    Class<E> endpointType,
    Function<ApplicationContext, E> endpoint,
    Class<T> toolType,
    Function<T, @Nullable DataSource> sourceOf)
    implements BeanPostProcessor {

  @Override
  public Object postProcessBeforeInitialization(Object bean, String name) {
    if (bean.getClass() != endpointType) {
      return bean;
    }
    MethodInterceptor hiding =
        call -> call.getMethod().getName().equals("getBeansOfType") ? reachable() : call.proceed();
    ProxyFactory view = new ProxyFactory(ApplicationContext.class, hiding);
    view.setTarget(context);
    return endpoint.apply((ApplicationContext) view.getProxy(context.getClassLoader()));
  }

  private Map<String, T> reachable() {
    Tenants tenants = context.getBean(Tenants.class);
    Map<String, T> tools = new LinkedHashMap<>(context.getBeansOfType(toolType));
    if (tenants.current().isEmpty()) {
      tools.values().removeIf(tool -> tenants.isBehind(sourceOf.apply(tool)));
    }
    return tools;
  }
}
