package dev.coldstart.marks;

import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * What the first call finds out (the start of the process, and who listens), and all that a mark
 * does with it.
 */
final class Session {
  private static final String RUNTIME_STARTING = "runtime starting";

  private final long firstCall = System.nanoTime();
  private final ProcessStart process = ProcessStart.find(firstCall);
  private final long zero = process.nanos.orElse(firstCall);
  private final Events events = new Events(System.getenv("COLDSTART_EVENTS"), process.pid);
  private final boolean logsToStderr =
      isTrace(System.getProperty("coldstart.log", System.getenv("COLDSTART_LOG")));
  final Recorder recorder = new Recorder();
  private volatile System.Logger logger;

  private static boolean isTrace(String level) {
    return level != null && level.trim().equalsIgnoreCase("trace");
  }

  void announce() {
    if (process.nanos.isPresent()) {
      events.write(firstCall, "process " + zero);
      instant("mark", Recorder.FIRST, RUNTIME_STARTING, firstCall);
    }
    events.write(firstCall, "fact writer marks");
  }

  void mark(int slot, String name) {
    instant("mark", slot, name, System.nanoTime());
  }

  private void instant(String verb, int slot, String name, long now) {
    Row row = recorder.fill(slot, new Row(name, now - zero, Row.INSTANT));
    events.writeNamed(now, verb, row.name());
    log(row);
  }

  /** The ids have a letter, because the probe in the same JVM numbers its own. */
  Span begin(int slot, String name) {
    Span span = new Span(this, slot, String.valueOf(name), System.nanoTime());
    events.writeNamed(span.began, "begin m" + slot, span.name);
    return span;
  }

  void end(Span span) {
    long now = System.nanoTime();
    events.write(now, "end m" + span.slot);
    log(recorder.fill(span.slot, new Row(span.name, now - zero, now - span.began)));
  }

  void ready(String name) {
    instant("ready", Recorder.READY, name, System.nanoTime());
    if (isLogged()) {
      log(timeline().toString());
    }
    // Last, because coldstart stops the program as soon as it has read this.
    if (events.isOpen()) {
      events.write(System.nanoTime(), "fact marks.dropped " + timeline().dropped());
      modules();
      events.finish(System.nanoTime());
    }
  }

  Timeline timeline() {
    return recorder.timeline();
  }

  private List<String> modules() {
    List<String> names = new ArrayList<>();
    for (Module module : ModuleLayer.boot().modules()) {
      names.add(module.getName());
      events.writeNamed(System.nanoTime(), "fact module", module.getName());
    }
    Collections.sort(names);
    return names;
  }

  List<String> logModules() {
    List<String> names = modules();
    log(names.size() + " modules resolved:\n  " + String.join("\n  ", names));
    return names;
  }

  private void log(Row row) {
    if (isLogged()) {
      log("start-up " + Timeline.millis(row.atNanos) + ": " + row);
    }
  }

  private void log(String message) {
    if (loggerListens()) {
      logger.log(Level.TRACE, message);
    } else if (logsToStderr) {
      System.err.println(message);
    }
  }

  private boolean isLogged() {
    return logsToStderr || loggerListens();
  }

  private boolean loggerListens() {
    try {
      if (logger == null) {
        logger = System.getLogger("coldstart");
      }
      return logger.isLoggable(Level.TRACE);
    } catch (RuntimeException | LinkageError e) {
      // A logging back end that cannot start is no reason for the program not to.
      return false;
    }
  }
}
