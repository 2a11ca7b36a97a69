package io.rockpool.spring;

import org.springframework.boot.SpringBootVersion;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;

/**
 * Stops an application on an older Spring Boot before any auto-configuration is read, since that
 * would fail on a missing class. It may use only types that Spring Boot 3 has too.
 */
final class BootVersionCheck
    implements ApplicationContextInitializer<ConfigurableApplicationContext> {
  private static final String MESSAGE =
      """
      Rockpool's starter needs Spring Boot 4.0 or later, but found %s. Change the version:
        Maven, in spring-boot-starter-parent or spring-boot-dependencies: <version>4.2.0</version>
        Gradle: id("org.springframework.boot") version "4.2.0"
      To stay on this Spring Boot, depend on rockpool-core in place of the starter, and declare \
      the PoolRegistry and DataSource beans yourself.\
      """;

  @Override
  public void initialize(ConfigurableApplicationContext context) {
    String found = SpringBootVersion.getVersion();
    if (found != null && found.matches("[1-3]\\..*")) {
      throw new SetupException(MESSAGE.formatted(found));
    }
  }
}
