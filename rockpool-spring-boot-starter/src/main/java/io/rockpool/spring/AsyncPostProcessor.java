package io.rockpool.spring;

import io.rockpool.tenant.Tenants;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.scheduling.annotation.AsyncAnnotationAdvisor;
import org.springframework.util.function.SingletonSupplier;

/**
 * Carries the tenant across {@code @Async} on whatever executor the application chose: one advice
 * notes it just before the hand-over, and another resumes it just after.
 */
final class AsyncPostProcessor implements BeanPostProcessor {
  private static final String SNAPSHOT = Tenants.Snapshot.class.getName();

  private final Supplier<Tenants> tenants;

  AsyncPostProcessor(ObjectProvider<Tenants> tenants) {
    this.tenants = SingletonSupplier.of(tenants::getObject);
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (bean instanceof Advised proxy) {
      Advisor[] advisors = proxy.getAdvisors();
      for (int i = advisors.length - 1; i >= 0; i--) {
        if (advisors[i] instanceof AsyncAnnotationAdvisor async) {
          proxy.addAdvisor(i + 1, beside(async, AsyncPostProcessor::resume));
          proxy.addAdvisor(i, beside(async, this::note));
        }
      }
    }
    return bean;
  }

  private static Advisor beside(AsyncAnnotationAdvisor async, MethodInterceptor advice) {
    return new DefaultPointcutAdvisor(async.getPointcut(), advice);
  }

  private @Nullable Object note(MethodInvocation call) throws Throwable {
    ((ProxyMethodInvocation) call).setUserAttribute(SNAPSHOT, tenants.get().snapshot());
    return call.proceed();
  }

  private static @Nullable Object resume(MethodInvocation call) throws Throwable {
    Object noted =
        Objects.requireNonNull(((ProxyMethodInvocation) call).getUserAttribute(SNAPSHOT));
    return ((Tenants.Snapshot) noted).call(() -> Optional.ofNullable(call.proceed())).orElse(null);
  }
}
