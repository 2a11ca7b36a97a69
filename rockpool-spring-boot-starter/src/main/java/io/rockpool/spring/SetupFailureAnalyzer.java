package io.rockpool.spring;

import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Has Spring Boot print a {@link SetupException}'s message in place of a long stack trace. */
final class SetupFailureAnalyzer extends AbstractFailureAnalyzer<SetupException> {
  @Override
  protected FailureAnalysis analyze(Throwable failure, SetupException cause) {
    return new FailureAnalysis(cause.getMessage(), null, cause);
  }
}
