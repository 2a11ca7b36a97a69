package io.rockpool.internal.pgjdbc;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import io.rockpool.testkit.PostgresServer;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodType;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.postgresql.jdbc.TypeInfoCache;
import org.postgresql.util.PGobject;

class DriverCheckTest {
  private static final Path LIST =
      Path.of("src/main/resources/io/rockpool/internal/pgjdbc/driver-members.txt");

  @Test
  void theListHasEveryMemberOfTheDriverThatTheCoreUses() throws Exception {
    Set<String> used = new TreeSet<>();
    for (JavaClass type : new ClassFileImporter().importPath("target/classes")) {
      for (JavaAccess<?> access : type.getAccessesFromSelf()) {
        access
            .getTarget()
            .resolveMember()
            .filter(member -> member.getOwner().getName().startsWith("org.postgresql."))
            .filter(member -> !member.getModifiers().contains(JavaModifier.PROTECTED))
            .ifPresent(member -> used.add(line(member.reflect())));
      }
      if (type.getPackageName().equals(DriverCheck.class.getPackageName())) {
        for (Field constant : type.reflect().getDeclaredFields()) {
          if (constant.getGenericType().getTypeName().contains(Field.class.getName())
              && Modifier.isStatic(constant.getModifiers())) {
            constant.setAccessible(true);
            Object value = constant.get(null);
            (value instanceof List<?> fields ? fields : List.of(value))
                .forEach(field -> used.add(line((Field) field)));
          }
        }
      }
    }
    Path expected = Files.write(Path.of("target", "driver-members.txt"), used);

    assertThat(Files.readAllLines(LIST))
        .as("copy %s to %s", expected, LIST)
        .hasSizeGreaterThan(50)
        .hasSameElementsAs(used);
  }

  @Test
  void theListHasEveryTableOfTypesThatTheDriverKeeps() throws IOException {
    assertThat(Files.readAllLines(LIST))
        .containsAll(
            Stream.of(TypeInfoCache.class.getDeclaredFields())
                .filter(f -> f.getType() == Map.class && !Modifier.isStatic(f.getModifiers()))
                .map(DriverCheckTest::line)
                .toList());
  }

  private static String line(Member member) {
    String start = member.getDeclaringClass().getName() + " ";
    if (member instanceof Field field) {
      return start + field.getName() + " " + field.getType().descriptorString();
    } else if (member instanceof Method method) {
      return start
          + method.getName()
          + " "
          + MethodType.methodType(method.getReturnType(), method.getParameterTypes())
              .descriptorString();
    }
    return start
        + "<init> "
        + MethodType.methodType(void.class, ((Constructor<?>) member).getParameterTypes())
            .descriptorString();
  }

  @Test
  void theOldestSupportedDriverWorks() throws Exception {
    try (URLClassLoader loader = withDriver(DriverCheck.OLDEST, "none")) {
      assertThat(smoke(loader)).isEqualTo(DriverCheck.OLDEST + " {tags=[kelp], n=7} 25P02");
    }
  }

  @Test
  void theDriverBeforeItFailsTheBuildWithBothVersionsAndTheRemedy() throws Exception {
    try (URLClassLoader loader = withDriver("42.7.10", "none")) {
      assertThatIllegalStateException()
          .isThrownBy(() -> smoke(loader))
          .withMessageContainingAll(
              "found pgjdbc 42.7.10",
              "needs pgjdbc 42.7.11",
              "<version>42.7.15</version>",
              "In Gradle")
          .withNoCause();
    }
  }

  @Test
  void soDoesADriverWhoseInternalsHaveMoved() throws Exception {
    try (URLClassLoader loader =
        withDriver(DriverCheck.OLDEST, "org.postgresql.jdbc.TimestampUtils")) {
      assertThatIllegalStateException()
          .isThrownBy(() -> smoke(loader))
          .withMessageContainingAll("found pgjdbc " + DriverCheck.OLDEST, "lacks org.postgresql.");
    }
  }

  @Test
  void aRelocatedDriverWorks() throws Exception {
    try (URLClassLoader loader =
        new URLClassLoader(classPath(DriverCheck.OLDEST), ClassLoader.getPlatformClassLoader()) {
          /**
           * Renames the driver's package in classes and leaves resources alone, as shading does.
           */
          @Override
          protected Class<?> findClass(String name) throws ClassNotFoundException {
            URL file =
                findResource(name.replace('.', '/').replaceFirst("^our/", "org/") + ".class");
            if (file == null || name.startsWith("org.postgresql.")) {
              throw new ClassNotFoundException(name);
            }
            try (InputStream in = file.openStream()) {
              byte[] bytes =
                  new String(in.readAllBytes(), ISO_8859_1)
                      .replaceAll("org([./]postgresql[./])", "our$1")
                      .getBytes(ISO_8859_1);
              return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException e) {
              throw new ClassNotFoundException(name, e);
            }
          }
        }) {
      assertThat(smoke(loader)).isEqualTo(DriverCheck.OLDEST + " {tags=[kelp], n=7} 25P02");
    }
  }

  @Test
  void typesThatALibraryRegistersWithTheDriverAreKnown(@TempDir Path library) throws Exception {
    Files.writeString(
        Files.createDirectories(library.resolve("org/postgresql"))
            .resolve("driverconfig.properties"),
        "password=ambient\ndatatype.inet=" + Inet.class.getName());
    List<URL> path = new ArrayList<>(List.of(classPath(DriverCheck.OLDEST)));
    path.add(library.toUri().toURL());

    try (URLClassLoader loader =
        new URLClassLoader(path.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      assertThat(call(loader, ReadsInet.class)).isEqualTo(List.of("::1", "::1"));
    }
  }

  /** Stands for a type such as PostGIS's geometry. */
  public static final class Inet extends PGobject {
    private static final long serialVersionUID = 1;
  }

  /** Reads the type before and after a reset. */
  public record ReadsInet(String url) implements Callable<List<String>> {
    @Override
    public List<String> call() throws SQLException {
      List<String> values = new ArrayList<>();
      try (PoolRegistry pools = PoolRegistry.builder().poolSize(1).build()) {
        for (int i = 0; i < 2; i++) {
          try (Connection connection = pools.dataSource(url).getConnection();
              Statement statement = connection.createStatement()) {
            ResultSet row = statement.executeQuery("select '::1'::inet");
            row.next();
            values.add(row.getObject(1, Inet.class).getValue());
            statement.execute("create temp table litter ()");
          }
        }
      }
      return values;
    }
  }

  /** The tests' class path, with another driver that the build has fetched. */
  private static URL[] classPath(String version) throws IOException {
    List<URL> path = new ArrayList<>();
    path.add(Path.of("target", "drivers", "postgresql-" + version + ".jar").toUri().toURL());
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      if (!entry.matches(".*postgresql-42[\\d.]+jar")) {
        path.add(Path.of(entry).toUri().toURL());
      }
    }
    return path.toArray(URL[]::new);
  }

  private static URLClassLoader withDriver(String version, String missing) throws IOException {
    return new URLClassLoader(classPath(version), ClassLoader.getPlatformClassLoader()) {
      @Override
      protected Class<?> findClass(String name) throws ClassNotFoundException {
        if (name.equals(missing)) {
          throw new ClassNotFoundException(name);
        }
        return super.findClass(name);
      }
    };
  }

  private static Object smoke(ClassLoader loader) throws Exception {
    return call(loader, Smoke.class);
  }

  private static Object call(ClassLoader loader, Class<?> program) throws Exception {
    Object loaded =
        loader
            .loadClass(program.getName())
            .getConstructor(String.class)
            .newInstance(PostgresServer.shared().newTenant().url());
    return ((Callable<?>) loaded).call();
  }

  /** Logs in, writes, resets, reads a warm statement, and fails a transaction. */
  public record Smoke(String url) implements Callable<String> {
    @Override
    public String call() throws SQLException {
      try (PoolRegistry pools = PoolRegistry.builder().poolSize(1).build();
          Database db = pools.connect(url)) {
        db.execute("create table item (tags text[], n int)");
        db.execute("insert into item values (?, ?)", List.of("kelp"), 7);
        Object row = "";
        for (int i = 0; i < 8; i++) {
          db.execute(
              i < 2 ? "set work_mem = '5MB'" : "insert into item select * from item where false");
          row = db.queryOne("select * from item where n = ?", 7).orElseThrow();
        }
        db.begin();
        assertThat(catchThrowable(() -> db.query("select 1 / 0"))).isNotNull();
        String state = catchThrowableOfType(SQLException.class, db::commit).getSQLState();
        try (Connection connection = db.getConnection()) {
          return connection.getMetaData().getDriverVersion() + " " + row + " " + state;
        }
      }
    }
  }
}
