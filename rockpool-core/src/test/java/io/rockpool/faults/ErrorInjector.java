package io.rockpool.faults;

import io.rockpool.PoolRegistry;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * Loads Rockpool with a hook before each call, constructors included, of the code that lends
 * connections, which is wherever the JVM could run out of stack or heap. While armed, the hook
 * throws at the first such step that has not thrown before.
 */
public final class ErrorInjector extends URLClassLoader {
  /** Trying every step takes half a minute, so the usual build tries a sample. */
  static final int EVERY = Integer.getInteger("rockpool.errors.every", 4);

  private static final String INSTRUMENTED =
      "io.rockpool.internal.((pool|registry)\\..*|jdbc.Borrows?)";
  private static final List<String> STEPS = new CopyOnWriteArrayList<>();
  private static final Set<Integer> FAILED = ConcurrentHashMap.newKeySet();
  private static final AtomicBoolean ARMED = new AtomicBoolean();
  private static volatile String lastFailure = "";

  /** What the hook throws. */
  public static final class Injected extends OutOfMemoryError {
    private static final long serialVersionUID = 1;
  }

  ErrorInjector() {
    super(
        Stream.of(ErrorInjector.class, PoolRegistry.class)
            .map(type -> type.getProtectionDomain().getCodeSource().getLocation())
            .toArray(URL[]::new),
        ErrorInjector.class.getClassLoader());
  }

  public static void hook(int step) {
    if (ARMED.get()
        && step % EVERY == 0
        && !FAILED.contains(step)
        && ARMED.compareAndSet(true, false)) {
      FAILED.add(step);
      lastFailure = STEPS.get(step);
      throw new Injected();
    }
  }

  public static void arm() {
    ARMED.set(true);
  }

  /** Returns whether a step has thrown since {@link #arm}. */
  public static boolean disarm() {
    return !ARMED.getAndSet(false);
  }

  public static boolean isArmed() {
    return ARMED.get();
  }

  public static String lastFailure() {
    return lastFailure;
  }

  static int failures() {
    return FAILED.size();
  }

  @Override
  protected synchronized Class<?> loadClass(String name, boolean resolve)
      throws ClassNotFoundException {
    if (!name.startsWith("io.rockpool.")
        || name.contains(".testkit.")
        || name.startsWith(getClass().getName())) {
      return super.loadClass(name, resolve);
    }
    Class<?> loaded = findLoadedClass(name);
    if (loaded != null || !name.matches(INSTRUMENTED)) {
      return loaded != null ? loaded : findClass(name);
    }
    try (InputStream original = getResourceAsStream(name.replace('.', '/') + ".class")) {
      byte[] code = instrument(original);
      return defineClass(name, code, 0, code.length);
    } catch (IOException e) {
      throw new ClassNotFoundException(name, e);
    }
  }

  private static byte[] instrument(InputStream original) throws IOException {
    ClassNode type = new ClassNode();
    new ClassReader(original).accept(type, 0);
    for (MethodNode method : type.methods) {
      // A class whose initializer has failed is broken for good, whatever it does.
      if (method.name.equals("<clinit>")) {
        continue;
      }
      int line = 0;
      for (AbstractInsnNode instruction : method.instructions.toArray()) {
        if (instruction instanceof LineNumberNode number) {
          line = number.line;
        } else if (instruction instanceof MethodInsnNode
            || instruction instanceof InvokeDynamicInsnNode) {
          method.instructions.insertBefore(instruction, new LdcInsnNode(STEPS.size()));
          method.instructions.insertBefore(
              instruction,
              new MethodInsnNode(
                  Opcodes.INVOKESTATIC, Type.getInternalName(ErrorInjector.class), "hook", "(I)V"));
          STEPS.add(type.name + "." + method.name + ":" + line);
        }
      }
    }
    ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    type.accept(writer);
    return writer.toByteArray();
  }
}
