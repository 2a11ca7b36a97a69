package io.rockpool.tenant;

import static io.rockpool.tenant.Continuations.Sign.ENTERS;
import static io.rockpool.tenant.Continuations.Sign.RESTORES;
import static io.rockpool.tenant.Continuations.Sign.RESUMES;
import static io.rockpool.tenant.Continuations.Sign.SCHEDULES;

import java.lang.StackWalker.StackFrame;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletableFuture.AsynchronousCompletionTask;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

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
  enum Sign {
    /** It may be anybody's. */
    RESUMES,
    /** A task that it hands to an executor may be anybody's, or serve a queue of everybody's. */
    SCHEDULES,
    /** A scope that is a call began here. */
    ENTERS,
    /** A library that carries context itself has just opened its scope. */
    RESTORES
  }

  private record Rule(Sign sign, Pattern type, Pattern method) {
    /** Both are regular expressions, except that a dot is a dot and a star is any text. */
    Rule(Sign sign, String type, String method) {
      this(sign, compile(type), compile(method));
    }

    boolean isAnybodys() {
      return sign == RESUMES || sign == SCHEDULES;
    }

    boolean isForAnyMethod() {
      return method.pattern().equals(".*");
    }

    private static Pattern compile(String names) {
      return Pattern.compile(names.replace(".", "\\.").replace("*", ".*"));
    }
  }

  private static final String STREAMS =
      "(reactor.core.publisher|io.reactivex|rx|io.smallrye.mutiny)";

  /** What those libraries call the operators that join a source to other parties' subscribers. */
  private static final String SHARING =
      "(Cache|Replay|Publish(?!On|er)|RefCount|Memoize|Broadcast|Sink|Emitter|Subject"
          + "|processors|(Next|Direct|Unicast)Processor)";

  private static final List<Rule> RULES =
      List.of(
          new Rule(ENTERS, "io.rockpool.tenant.Continuations\\$Start", "*"),
          new Rule(RESTORES, "kotlin.coroutines.jvm.internal.BaseContinuationImpl", "*"),
          new Rule(RESTORES, "io.micrometer.context.ContextSnapshot", "lambda*wrap*"),
          new Rule(RESTORES, "reactor.core.*(RestoringThreadLocals|ContextRestore)*", "*"),
          new Rule(RESTORES, "reactor.core.*ContextPropagation", "lambda*contextRestore*"),
          new Rule(RESUMES, STREAMS + ".*" + SHARING + "*", "*"),
          new Rule(RESUMES, "java.util.concurrent.CompletableFuture", "postComplete"),
          new Rule(RESUMES, "java.util.concurrent.ForkJoinPool*", "help*"),
          new Rule(RESUMES, "java.util.concurrent.SubmissionPublisher", "*"),
          new Rule(RESUMES, "kotlinx.coroutines.*DispatchedContinuation", "resume*"),
          new Rule(
              RESUMES,
              "kotlinx.coroutines.CancellableContinuationImpl",
              "resume|resumeWith|completeResume|cancel"),
          new Rule(RESUMES, "*.common.util.concurrent.*", "executeListener"),
          new Rule(RESUMES, "*.netty.util.concurrent.DefaultPromise", "notifyListener*"),
          new Rule(RESUMES, "(io.vertx.core.impl.future|scala.concurrent.impl).*", "*"),
          new Rule(SCHEDULES, "reactor.core.scheduler.*", "*(s|S)chedule*"),
          new Rule(SCHEDULES, "kotlinx.coroutines.*", "dispatch*|schedule*"),
          new Rule(SCHEDULES, "*.common.util.concurrent.SequentialExecutor*", "*"),
          new Rule(SCHEDULES, "java.util.concurrent.SubmissionPublisher*", "*"),
          new Rule(SCHEDULES, "(io.reactivex|rx|io.smallrye.mutiny).*", "*"),
          new Rule(SCHEDULES, "(akka|org.apache.pekko).dispatch.*", "*"));

  private static final ClassValue<List<Rule>> RULES_OF =
      new ClassValue<>() {
        @Override
        protected List<Rule> computeValue(Class<?> type) {
          return RULES.stream()
              .filter(rule -> rule.type.matcher(type.getName()).matches())
              .toList();
        }
      };

  private static final StackClasses CLASSES = StackClasses.ofThisJdk();
  private static final StackWalker STACK =
      StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);

  /** The tasks of supplyAsync and runAsync, which their own caller submits. */
  private static final Set<Class<?>> FIRST_TASKS = firstTasks();

  private Continuations() {}

  /** Its frame marks where a scope that is a call begins. */
  static final class Start {
    private Start() {}

    static <T extends @Nullable Object, E extends Throwable> T call(Tenants.Call<T, E> work)
        throws E {
      return work.call();
    }
  }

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

  private static boolean find(Scope scope, boolean handingOver) {
    if (!scope.working) {
      return false;
    }
    boolean isCall = scope.kind == Scope.Kind.CALLED || scope.kind == Scope.Kind.RESUMED;
    Predicate<Rule> applies =
        rule ->
            switch (rule.sign) {
              case RESUMES, ENTERS -> true;
              case SCHEDULES -> handingOver;
              case RESTORES -> !isCall;
            };
    // Nearly always the classes alone show that nothing lies between here and the scope's start.
    Predicate<Rule> byClass = applies.and(rule -> rule.isAnybodys() || rule.isForAnyMethod());
    Class<?> nearest = CLASSES.first(type -> ruleFor(type, byClass) != null);
    if (nearest == null || ruleFor(nearest, byClass.and(Rule::isAnybodys)) == null) {
      return false;
    }
    return STACK
        .walk(frames -> frames.map(at -> ruleFor(at, applies)).filter(Objects::nonNull).findFirst())
        .filter(Rule::isAnybodys)
        .isPresent();
  }

  private static @Nullable Rule ruleFor(StackFrame frame, Predicate<Rule> applies) {
    return ruleFor(
        frame.getDeclaringClass(),
        applies.and(rule -> rule.method.matcher(frame.getMethodName()).matches()));
  }

  private static @Nullable Rule ruleFor(Class<?> type, Predicate<Rule> test) {
    List<Rule> rules = RULES_OF.get(type);
    for (int i = 0; i < rules.size(); i++) {
      if (test.test(rules.get(i))) {
        return rules.get(i);
      }
    }
    return null;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // the tasks are looked at, and never run
  private static Set<Class<?>> firstTasks() {
    Set<Class<?>> types = new HashSet<>();
    CompletableFuture.supplyAsync(() -> "", task -> types.add(task.getClass()));
    CompletableFuture.runAsync(() -> {}, task -> types.add(task.getClass()));
    return Set.copyOf(types);
  }
}
