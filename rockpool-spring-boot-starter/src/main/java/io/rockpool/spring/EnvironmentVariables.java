package io.rockpool.spring;

import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationPropertiesBindHandlerAdvisor;
import org.springframework.boot.context.properties.bind.AbstractBindHandler;
import org.springframework.boot.context.properties.bind.BindContext;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/**
 * Boot would bind {@code ROCKPOOL_ACQUIRE_TIMEOUT} to {@code rockpool.acquire-timeout} by its own
 * grammar. Where such a variable is the source that wins, this leaves the property unset, so that
 * the registry reads the variable as it does without Spring.
 */
final class EnvironmentVariables implements ConfigurationPropertiesBindHandlerAdvisor {
  private static final ConfigurationPropertyName PREFIX = ConfigurationPropertyName.of("rockpool");

  private final Map<String, String> variables = new HashMap<>();

  EnvironmentVariables(ConfigurableEnvironment environment) {
    if (environment
            .getPropertySources()
            .get(StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME)
        instanceof MapPropertySource source) {
      source.getSource().forEach((name, value) -> variables.put(name, String.valueOf(value)));
    }
  }

  Map<String, String> asMap() {
    return variables;
  }

  @Override
  public BindHandler apply(BindHandler parent) {
    return new AbstractBindHandler(parent) {
      @Override
      public <T> @Nullable Bindable<T> onStart(
          ConfigurationPropertyName name, Bindable<T> target, BindContext context) {
        return PREFIX.isParentOf(name) && isSet(name) && environmentWins(name, context)
            ? null
            : super.onStart(name, target, context);
      }
    };
  }

  // The registry ignores a blank variable, so that one must not hide a property without a word.
  private boolean isSet(ConfigurationPropertyName name) {
    String variable = name.toString().replaceAll("[.-]", "_").toUpperCase(Locale.ROOT);
    return !variables.getOrDefault(variable, "").replaceAll("[\"']", "").isBlank();
  }

  private static boolean environmentWins(ConfigurationPropertyName name, BindContext context) {
    for (ConfigurationPropertySource source : context.getSources()) {
      if (source.getConfigurationProperty(name) != null
          || source.getConfigurationProperty(name.append("[0]")) != null) {
        return source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource;
      }
    }
    return false;
  }
}
