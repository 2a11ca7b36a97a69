package io.rockpool.tenant;

import java.lang.StackWalker.StackFrame;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletableFuture.AsynchronousCompletionTask;
import java.util.regex.Pattern;

/**
 * Recognizes continuations: a future's stages, a stream's subscribers and resumed coroutines. One
 * is run, or handed to its executor, by whichever thread has the result that it waits for, so that
 * thread's tenant says nothing about whose it is.
 *
 * <p>No library offers a way to ask, so this looks for their methods on the stack, between the
 * current code and the start of the innermost scope.
 */
final class Continuations {
  /** What a method on the stack says about the code above it. */
  private enum Sign {
    /** It may be anybody's. */
    RESUMES,
    /** It is a task for Reactor's scheduler, which may be anybody's unless Reactor says whose. */
    SCHEDULES,
    /** A scope that is a call began here. */
    ENTERS,
    /** A library that carries context itself has just opened its scope. */
    RESTORES
  }

  private record Rule(Sign sign, Pattern type, Pattern method) {
    Rule(Sign sign, String type, String method) {
      this(sign, Pattern.compile(type.replace(".", "\\.").replace("*", ".*")), glob(method));
    }

    private static Pattern glob(String names) {
      return Pattern.compile(names.replace("*", ".*"));
    }
  }

  private static final List<Rule> RULES =
      List.of(
          new Rule(Sign.ENTERS, Scopes.class.getName(), "enter"),
          new Rule(Sign.RESTORES, "kotlin.coroutines.jvm.internal.BaseContinuationImpl", "*"),
          new Rule(Sign.RESTORES, "io.micrometer.context.ContextSnapshot", "lambda*wrap*"),
          new Rule(Sign.RESTORES, "reactor.core.*(RestoringThreadLocals|ContextRestore)*", "*"),
          new Rule(Sign.RESTORES, "reactor.core.*ContextPropagation", "lambda*contextRestore*"),
          new Rule(Sign.SCHEDULES, "reactor.core.scheduler.*", "*(s|S)chedule*"),
          // These are the operators through which Reactor's subscribers share one source.
          new Rule(
              Sign.RESUMES,
              "reactor.core.publisher.*(Cache|Replay|Publish(?!On|er)|RefCount|Sink|Processor)*",
              "*"),
          new Rule(Sign.RESUMES, "java.util.concurrent.CompletableFuture", "postComplete"),
          new Rule(Sign.RESUMES, "java.util.concurrent.ForkJoinPool*", "help*"),
          new Rule(Sign.RESUMES, "java.util.concurrent.SubmissionPublisher*", "*"),
          new Rule(Sign.RESUMES, "kotlinx.coroutines.*", "dispatch*"),
          new Rule(Sign.RESUMES, "kotlinx.coroutines.*DispatchedContinuation", "resume*"),
          new Rule(Sign.RESUMES, "*.common.util.concurrent.*", "executeListener"),
          new Rule(Sign.RESUMES, "*.common.util.concurrent.SequentialExecutor*", "*"),
          new Rule(Sign.RESUMES, "*.netty.util.concurrent.DefaultPromise", "notifyListener*"),
          new Rule(Sign.RESUMES, "(io.vertx.core.impl.future|io.smallrye.mutiny).*", "*"),
          new Rule(Sign.RESUMES, "(io.reactivex|rx|io.vavr.concurrent).*", "*"),
          new Rule(Sign.RESUMES, "(scala.concurrent.impl|(akka|org.apache.pekko).dispatch).*", "*"));

  /** Most classes have no rule, and a frame's class is much cheaper to get than its method. */
  private static final ClassValue<List<Rule>> RULES_OF =
      new ClassValue<>() {
        @Override
        protected List<Rule> computeValue(Class<?> type) {
          return RULES.stream().filter(rule -> rule.type.matcher(type.getName()).matches()).toList();
        }
      };

  private static final StackWalker STACK =
      StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);

  /** The tasks of supplyAsync and runAsync, which their own caller submits. */
  private static final Set<Class<?>> FIRST_TASKS = firstTasks();

  private Continuations() {}

  /** Whether {@code task} is a stage that was chained onto a {@link CompletableFuture}. */
  static boolean isStage(Runnable task) {
    return task instanceof AsynchronousCompletionTask && !FIRST_TASKS.contains(task.getClass());
  }

  /** Whether the current code is a continuation that a library is running inside the scope. */
  static boolean isRunningIn(Scope scope) {
    return find(scope, false);
  }

  /** Whether a task that the current code hands over may be, or come from, a continuation. */
  static boolean isHandingOverIn(Scope scope) {
    return find(scope, true);
  }

  private static boolean find(Scope scope, boolean scheduling) {
    boolean isCall = scope.kind == Scope.Kind.CALLED || scope.kind == Scope.Kind.RESUMED;
    return STACK.walk(
        frames -> {
          for (Iterator<StackFrame> each = frames.iterator(); each.hasNext(); ) {
            StackFrame frame = each.next();
            for (Rule rule : RULES_OF.get(frame.getDeclaringClass())) {
              boolean matters =
                  switch (rule.sign) {
                    case RESUMES, ENTERS -> true;
                    case SCHEDULES -> scheduling;
                    case RESTORES -> !isCall;
                  };
              if (matters && rule.method.matcher(frame.getMethodName()).matches()) {
                return rule.sign == Sign.RESUMES || rule.sign == Sign.SCHEDULES;
              }
            }
          }
          return false;
        });
  }

  @SuppressWarnings("FutureReturnValueIgnored") // the tasks are looked at, and never run
  private static Set<Class<?>> firstTasks() {
    Set<Class<?>> types = new HashSet<>();
    CompletableFuture.supplyAsync(() -> "", task -> types.add(task.getClass()));
    CompletableFuture.runAsync(() -> {}, task -> types.add(task.getClass()));
    return Set.copyOf(types);
  }
}
