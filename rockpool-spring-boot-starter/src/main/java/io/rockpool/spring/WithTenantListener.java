package io.rockpool.spring;

import io.rockpool.tenant.TenantScope;
import io.rockpool.tenant.Tenants;
import org.springframework.context.ApplicationContext;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.test.context.TestContext;
import org.springframework.test.context.TestContextAnnotationUtils;
import org.springframework.test.context.support.AbstractTestExecutionListener;

/** Opens the scope of {@link WithTenant}. Spring's test framework finds it by itself. */
final class WithTenantListener extends AbstractTestExecutionListener {
  private static final String SCOPE = WithTenantListener.class.getName();

  /** Spring begins the test's transaction at 4000, and ends things in the reverse order. */
  @Override
  public int getOrder() {
    return 3900;
  }

  @Override
  public void beforeTestMethod(TestContext test) {
    WithTenant tenant =
        AnnotatedElementUtils.findMergedAnnotation(test.getTestMethod(), WithTenant.class);
    if (tenant == null) {
      tenant =
          TestContextAnnotationUtils.findMergedAnnotation(test.getTestClass(), WithTenant.class);
    }
    if (tenant != null) {
      ApplicationContext context = test.getApplicationContext();
      String id = context.getEnvironment().resolveRequiredPlaceholders(tenant.value());
      Tenants tenants = context.getBeanProvider(Tenants.class).getIfAvailable();
      if (tenants == null) {
        throw new IllegalStateException(
            "@WithTenant needs a TenantDirectory bean; in a test slice, add it with @Import");
      }
      test.setAttribute(SCOPE, tenants.open(id));
    }
  }

  @Override
  public void afterTestMethod(TestContext test) {
    if (test.removeAttribute(SCOPE) instanceof TenantScope scope) {
      scope.close();
    }
  }
}
