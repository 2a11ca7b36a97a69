package io.rockpool;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.type;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LayeringTest {
  private static final List<String> TOP_DOWN =
      Stream.of(
              "registry",
              "query",
              "jdbc",
              "session",
              "survey",
              "sql",
              "pgjdbc",
              "tls",
              "net",
              "pool",
              "target")
          .map(name -> "io.rockpool.internal." + name)
          .toList();

  private final JavaClasses classes =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPath(Path.of("target", "classes"));

  @Test
  void importsPointDownOnly() {
    assertThat(classes)
        .allMatch(
            type ->
                type.getPackageName().equals("io.rockpool")
                    || TOP_DOWN.contains(type.getPackageName()));
    for (int layer = 1; layer < TOP_DOWN.size(); layer++) {
      noClasses()
          .that()
          .resideInAPackage(TOP_DOWN.get(layer))
          .should()
          .dependOnClassesThat(
              resideInAnyPackage(
                      Stream.concat(Stream.of("io.rockpool"), TOP_DOWN.stream().limit(layer))
                          .toArray(String[]::new))
                  // These enums depend on nothing, and each layer names its own reasons.
                  .and(not(type(ResetReason.class)))
                  .and(not(type(ConnectionReport.Reason.class)))
                  .and(not(type(ConnectionReport.Step.class))))
          .check(classes);
    }
  }

  @Test
  void theTopPackageHoldsTheApiAlone() {
    assertThat(classes)
        .filteredOn(
            type ->
                type.getPackageName().equals("io.rockpool")
                    && type.isTopLevelClass()
                    && !type.getSimpleName().equals("package-info"))
        .isNotEmpty()
        .allMatch(type -> type.getModifiers().contains(JavaModifier.PUBLIC));
  }

  @Test
  void onlyTheWireAndTlsGoPastTheDriversSupportedApi() {
    noClasses()
        .that()
        .resideOutsideOfPackages("io.rockpool.internal.pgjdbc", "io.rockpool.internal.tls")
        .should()
        .dependOnClassesThat()
        .haveNameMatching(
            "org\\.postgresql\\.(?!PGProperty$|util\\.(PGobject|PSQLException|ServerErrorMessage)$).*")
        .check(classes);
  }

  @Test
  void theStateMachineHasNoJdbcNoIoAndNoClockOfItsOwn() {
    noClasses()
        .that()
        .resideInAPackage("io.rockpool.internal.pool")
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
        .filteredOn(export -> !export.isQualified())
        .map(ModuleDescriptor.Exports::source)
        .containsExactly("io.rockpool");
  }
}
