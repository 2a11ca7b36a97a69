package io.rockpool;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class LayeringTest {
  private static final List<String> TOP_DOWN =
      List.of(
          "io.rockpool",
          "io.rockpool.jdbc",
          "io.rockpool.postgres",
          "io.rockpool.pool",
          "io.rockpool.target");

  private final JavaClasses classes =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPath(Path.of("target", "classes"));

  @Test
  void importsPointDownOnly() {
    assertThat(classes).allMatch(type -> TOP_DOWN.contains(type.getPackageName()));
    for (int layer = 1; layer < TOP_DOWN.size(); layer++) {
      noClasses()
          .that()
          .resideInAPackage(TOP_DOWN.get(layer))
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(TOP_DOWN.subList(0, layer).toArray(String[]::new))
          .check(classes);
    }
  }

  @Test
  void theStateMachineHasNoJdbcNoIoAndNoClockOfItsOwn() {
    noClasses()
        .that()
        .resideInAPackage("io.rockpool.pool")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "java.sql..", "javax.sql..", "java.io..", "java.net..", "org.postgresql..", "org.slf4j")
        .orShould()
        .callMethod(System.class, "nanoTime")
        .check(classes);
  }

  @Test
  void theModuleExportsItsApiAlone() {
    ModuleDescriptor module =
        ModuleFinder.of(Path.of("target", "classes"))
            .find("io.rockpool")
            .orElseThrow()
            .descriptor();

    assertThat(module.exports())
        .map(ModuleDescriptor.Exports::source)
        .containsExactly("io.rockpool");
  }
}
