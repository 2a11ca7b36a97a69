package io.rockpool.spring;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;

class OldDependenciesTest {
  @Test
  void springBoot3GetsOneMessageWithTheLineToChange() throws Exception {
    assertThat(failureWith("spring-boot-3"))
        .containsOnlyOnce("needs Spring Boot 4.0 or later, but found 3.5.7")
        .contains("<version>4.2.0</version>", "id(\"org.springframework.boot\") version \"4.2.0\"");
  }

  @Test
  void oldDriverGetsOneMessageWithTheLineToAdd() throws Exception {
    assertThat(failureWith("old-driver"))
        .containsOnlyOnce("Rockpool needs pgjdbc")
        .contains("found pgjdbc 42.7.9", "<artifactId>postgresql</artifactId>");
  }

  private static String failureWith(String jars) throws Exception {
    ChildJvm child = ChildJvm.run(ChildJvm.jarsIn(jars), Application.class);
    assertThat(child.exitCode()).as(child.output()).isOne();
    assertThat(child.output()).contains("APPLICATION FAILED TO START").doesNotContain("\tat ");
    return child.output().substring(child.output().indexOf("APPLICATION FAILED"));
  }

  @EnableAutoConfiguration
  static class Application {
    public static void main(String[] args) {
      SpringApplication.run(Application.class, "--spring.datasource.url=postgres://127.0.0.1/shop");
    }
  }
}
