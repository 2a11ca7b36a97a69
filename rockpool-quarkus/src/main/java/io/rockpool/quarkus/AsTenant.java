package io.rockpool.quarkus;

import jakarta.interceptor.InterceptorBinding;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs a method, or each method of a bean, as the tenant that the {@link RequestTenant} bean names.
 * A caller that already has a tenant keeps it.
 *
 * <p>It takes effect after the security checks and before {@code @Transactional}, and ends when the
 * method returns. Looking a tenant up can block, so the method must not run on an event loop.
 */
@Documented
@Inherited
@InterceptorBinding
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
public @interface AsTenant {}
