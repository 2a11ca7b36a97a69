package io.rockpool;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Records what some loggers write during a test, at every level, instead of printing it. */
public final class LogCapture extends Handler implements BeforeEachCallback, AfterEachCallback {
  private final List<Logger> loggers;
  private final List<String> lines = new CopyOnWriteArrayList<>();

  public LogCapture(String... names) {
    loggers = List.of(names).stream().map(Logger::getLogger).toList();
  }

  /** Each with its level and stack trace. */
  public List<String> lines() {
    return List.copyOf(lines);
  }

  public List<String> containing(String text) {
    return lines.stream().filter(line -> line.contains(text)).toList();
  }

  @Override
  public void beforeEach(ExtensionContext context) {
    for (Logger logger : loggers) {
      logger.setLevel(Level.ALL);
      logger.setUseParentHandlers(false);
      logger.addHandler(this);
    }
  }

  @Override
  public void afterEach(ExtensionContext context) {
    for (Logger logger : loggers) {
      logger.setLevel(null);
      logger.setUseParentHandlers(true);
      logger.removeHandler(this);
    }
  }

  @Override
  public void publish(LogRecord entry) {
    lines.add(new SimpleFormatter().format(entry));
  }

  @Override
  public void flush() {}

  @Override
  public void close() {}
}
