package io.rockpool.tenant;

import java.lang.StackWalker.StackFrame;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletableFuture.AsynchronousCompletionTask;

/**
 * Recognizes the stages of a {@link CompletableFuture}. A stage is run, or handed to its executor,
 * by whichever thread completes the future, so that thread's tenant says nothing about whose stage
 * it is.
 */
final class Stages {
  private static final StackWalker STACK =
      StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);

  /** The tasks of supplyAsync and runAsync, which their own caller submits. */
  private static final Set<Class<?>> FIRST_TASKS = firstTasks();

  private Stages() {}

  /** Whether {@code task} is a stage that was chained onto a future. */
  static boolean isStage(Runnable task) {
    return task instanceof AsynchronousCompletionTask && !FIRST_TASKS.contains(task.getClass());
  }

  /**
   * Whether a future that is completing has called the current code, since the innermost scope
   * began. The JDK offers no way to ask, so this looks for the method that fires a future's stages.
   */
  static boolean isCalledByCompletion() {
    return STACK.walk(
        frames ->
            frames
                .takeWhile(frame -> !is(frame, Scopes.class, "enter"))
                .anyMatch(frame -> is(frame, CompletableFuture.class, "postComplete")));
  }

  private static boolean is(StackFrame frame, Class<?> type, String method) {
    return frame.getDeclaringClass() == type && frame.getMethodName().equals(method);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // the tasks are looked at, and never run
  private static Set<Class<?>> firstTasks() {
    Set<Class<?>> types = new HashSet<>();
    CompletableFuture.supplyAsync(() -> "", task -> types.add(task.getClass()));
    CompletableFuture.runAsync(() -> {}, task -> types.add(task.getClass()));
    return Set.copyOf(types);
  }
}
