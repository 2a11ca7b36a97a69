package io.rockpool.spring;

import java.util.Objects;
import java.util.regex.Pattern;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionOutcome;
import org.springframework.boot.autoconfigure.condition.SpringBootCondition;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.jdbc.autoconfigure.JdbcConnectionDetails;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Leaves other databases, and a pool that the application chose by name, to Spring Boot. */
final class OnPostgresUrl extends SpringBootCondition {
  private static final Pattern OTHER_DRIVER = Pattern.compile("(?i)\\s*jdbc:(?!postgres)");

  @Override
  public ConditionOutcome getMatchOutcome(
      ConditionContext context, AnnotatedTypeMetadata metadata) {
    Environment environment = context.getEnvironment();
    if (environment.containsProperty("spring.datasource.type")) {
      return ConditionOutcome.noMatch("spring.datasource.type names another pool");
    }
    String url =
        Binder.get(environment)
            .bind(HikariProperties.PREFIX + ".jdbc-url", String.class)
            .orElseGet(() -> environment.getProperty("spring.datasource.url", ""));
    if (OTHER_DRIVER.matcher(url).lookingAt()) {
      return ConditionOutcome.noMatch("spring.datasource.url is for another driver");
    }
    ListableBeanFactory beans = Objects.requireNonNull(context.getBeanFactory());
    return url.isBlank()
            && beans.getBeanNamesForType(JdbcConnectionDetails.class, true, false).length == 0
        ? ConditionOutcome.noMatch("no spring.datasource.url or JdbcConnectionDetails")
        : ConditionOutcome.match("a PostgreSQL database is configured");
  }
}
