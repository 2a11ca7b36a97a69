package io.rockpool.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs a Spring test as a tenant. The tenant is set before the test's transaction, its {@code Sql}
 * scripts and its {@code BeforeEach} methods, and stays until they are all over.
 *
 * <p>On a class it applies to all its tests, subclasses and nested classes. One on a method wins.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
public @interface WithTenant {
  /** The tenant's id, in which property placeholders are resolved. */
  String value();
}
