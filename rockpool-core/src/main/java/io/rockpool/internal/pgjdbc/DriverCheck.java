package io.rockpool.internal.pgjdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Checks that the pgjdbc on the class path has every class and member that this package uses.
 *
 * <p>They are listed in {@code driver-members.txt}, one to a line: class, name and descriptor. A
 * test keeps that list complete. This class names no driver type, so it loads with any driver.
 */
public final class DriverCheck {
  /** Older drivers ignore {@code requireAuth}, which keeps strings from using Kerberos. */
  static final String OLDEST = "42.7.11";

  private static final String INFO = "org.postgresql.util.DriverInfo";
  private static final String TESTED = "42.7.15";
  private static final String ADVICE =
      """
      Rockpool needs pgjdbc %s or later, and is tested up to %2$s, but found %3$s, which lacks %4$s. \
      In Maven, add <dependency><groupId>org.postgresql</groupId><artifactId>postgresql</artifactId>\
      <version>%2$s</version></dependency>. In Gradle, add \
      implementation("org.postgresql:postgresql") { version { strictly("%2$s") } }. \
      Under Spring Boot, set the build property postgresql.version to %2$s instead.""";

  private static final Optional<String> PROBLEM = problem(DriverCheck.class.getClassLoader());

  private DriverCheck() {}

  /**
   * Throws {@link IllegalStateException} with the versions and the remedy if anything is missing.
   */
  public static void verify() {
    if (PROBLEM.isPresent()) {
      throw new IllegalStateException(PROBLEM.get());
    }
  }

  static Optional<String> problem(ClassLoader loader) {
    try (InputStream list = DriverCheck.class.getResourceAsStream("driver-members.txt")) {
      // Shading rewrites a class's name in a constant, but not in the list, and not in pieces.
      String listed = String.join(".", "org", "postgresql", "");
      String actual = INFO.substring(0, INFO.lastIndexOf("util."));
      return new String(list.readAllBytes(), UTF_8)
          .replace(listed, actual)
          .replace(listed.replace('.', '/'), actual.replace('.', '/'))
          .lines()
          .map(line -> line.split(" ", 3))
          .filter(member -> !exists(loader, member[0], member[1], member[2]))
          .map(
              member ->
                  ADVICE.formatted(OLDEST, TESTED, version(loader), member[0] + "." + member[1]))
          .findFirst();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static boolean exists(ClassLoader loader, String owner, String name, String descriptor) {
    try {
      Class<?> type = Class.forName(owner, false, loader);
      if (!descriptor.startsWith("(")) {
        return field(type, name).getType().descriptorString().equals(descriptor);
      }
      MethodType wanted = MethodType.fromMethodDescriptorString(descriptor, loader);
      return name.equals("<init>")
          ? type.getConstructor(wanted.parameterArray()) != null
          : type.getMethod(name, wanted.parameterArray()).getReturnType() == wanted.returnType();
    } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
      return false;
    }
  }

  private static String version(ClassLoader loader) {
    try {
      Class<?> info = Class.forName(INFO, true, loader);
      return "pgjdbc " + info.getField("DRIVER_VERSION").get(null);
    } catch (ReflectiveOperationException e) {
      return "a class path without pgjdbc (or with one that was relocated apart from Rockpool)";
    }
  }

  /** A field of the driver, made accessible. It must be on the list. */
  static Field field(Class<?> owner, String name) {
    try {
      Field field = owner.getDeclaredField(name);
      field.setAccessible(true);
      return field;
    } catch (NoSuchFieldException e) {
      throw new LinkageError(owner.getName() + " has no field " + name, e);
    }
  }

  static Object read(Field field, Object owner) {
    try {
      return field.get(owner);
    } catch (IllegalAccessException e) {
      throw new LinkageError("Cannot read " + field, e);
    }
  }

  static void write(Field field, Object owner, @Nullable Object value) {
    try {
      field.set(owner, value);
    } catch (IllegalAccessException e) {
      throw new LinkageError("Cannot write " + field, e);
    }
  }
}
