package io.rockpool.tenant;

import java.lang.StackWalker.Option;
import java.lang.StackWalker.StackFrame;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Searches the classes on the calling thread's stack. A walk that also collects the methods costs
 * about as much as a whole query on a local server, and this a small part of that.
 */
interface StackClasses {
  /** The innermost class that passes {@code test}. */
  @Nullable Class<?> first(Predicate<Class<?>> test);

  /** The JDK's cheap way to ask changed with Java 22. */
  static StackClasses ofThisJdk() {
    if (Runtime.version().feature() < 22) {
      return ClassContext.create();
    }
    StackWalker walker =
        StackWalker.getInstance(
            Set.of(Option.RETAIN_CLASS_REFERENCE, Option.valueOf("DROP_METHOD_INFO")));
    return test ->
        walker
            .walk(
                frames ->
                    frames.<Class<?>>map(StackFrame::getDeclaringClass).filter(test).findFirst())
            .orElse(null);
  }

  /** It is never installed as the security manager, and never loaded on a JDK that lacks one. */
  @SuppressWarnings("removal")
  final class ClassContext extends SecurityManager implements StackClasses {
    static StackClasses create() {
      return new ClassContext();
    }

    @Override
    public @Nullable Class<?> first(Predicate<Class<?>> test) {
      for (Class<?> type : getClassContext()) {
        if (test.test(type)) {
          return type;
        }
      }
      return null;
    }
  }
}
