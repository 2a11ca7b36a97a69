package io.rockpool.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs a bean's method as the tenant whose id is this parameter. The tenant is set before {@code
 * Transactional} and other advice, so a message listener can take it from a header.
 *
 * <p>Like all of Spring's advice, it does not apply to a private or final method, or to a call from
 * within the same bean.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.PARAMETER)
public @interface AsTenant {}
