package io.rockpool.spring;

import io.rockpool.tenant.Tenants;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AbstractAdvisingBeanPostProcessor;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.core.MethodParameter;
import org.springframework.core.annotation.AnnotatedMethod;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.function.SingletonSupplier;

/** Puts the advice for {@link AsTenant} in front of a bean's other advice. */
@SuppressWarnings("serial") // Spring's proxy settings are Serializable, and never serialized here
final class AsTenantPostProcessor extends AbstractAdvisingBeanPostProcessor {
  private final Supplier<Tenants> tenants;
  private final Map<Method, Integer> positions = new ConcurrentHashMap<>();

  AsTenantPostProcessor(ObjectProvider<Tenants> tenants) {
    this.tenants = SingletonSupplier.of(tenants::getObject);
    StaticMethodMatcherPointcut annotated =
        new StaticMethodMatcherPointcut() {
          @Override
          public boolean matches(Method method, Class<?> type) {
            return positionIn(AopUtils.getMostSpecificMethod(method, type)) >= 0;
          }
        };
    annotated.setClassFilter(AsTenantPostProcessor::usesAnnotation);
    advisor = new DefaultPointcutAdvisor(annotated, (MethodInterceptor) this::invoke);
    setBeforeExistingAdvisors(true);
    setProxyTargetClass(true);
    setOrder(LOWEST_PRECEDENCE - 10); // Listeners are registered last, and must get the proxy.
  }

  /** Every bean is looked at, so this avoids the slow search for inherited annotations. */
  private static boolean usesAnnotation(Class<?> type) {
    return Stream.concat(Stream.of(type), ClassUtils.getAllInterfacesForClassAsSet(type).stream())
        .flatMap(each -> Arrays.stream(ReflectionUtils.getAllDeclaredMethods(each)))
        .flatMap(method -> Arrays.stream(method.getParameterAnnotations()))
        .flatMap(Arrays::stream)
        .anyMatch(AsTenant.class::isInstance);
  }

  private int positionIn(Method method) {
    if (!AnnotationUtils.isCandidateClass(method.getDeclaringClass(), AsTenant.class)) {
      return -1; // It is the JDK's, which AnnotatedMethod would fail to make accessible.
    }
    return positions.computeIfAbsent(
        method,
        any ->
            Arrays.stream(new AnnotatedMethod(method).getMethodParameters())
                .filter(parameter -> parameter.hasParameterAnnotation(AsTenant.class))
                .mapToInt(MethodParameter::getParameterIndex)
                .findFirst()
                .orElse(-1));
  }

  private @Nullable Object invoke(MethodInvocation call) throws Throwable {
    Object target = call.getThis();
    Method method =
        AopUtils.getMostSpecificMethod(call.getMethod(), target == null ? null : target.getClass());
    Object id = call.getArguments()[positionIn(method)];
    if (id == null) {
      throw new IllegalArgumentException("The @AsTenant argument of " + method + " is null");
    }
    return tenants
        .get()
        .call(id.toString(), () -> Optional.ofNullable(call.proceed()))
        .orElse(null);
  }
}
