package dev.coldstart.probe;

import java.util.concurrent.atomic.AtomicLong;

/** The {@code context} lines of one application context. No method throws. */
final class ContextReport {
  private static final AtomicLong IDS = new AtomicLong();

  private final String verb = "context " + IDS.incrementAndGet();

  ContextReport(long began, boolean isTest) {
    Events.write(began, isTest ? verb + " test=true" : verb);
  }

  void name(String name) {
    Events.write(System.nanoTime(), verb + " name=" + Events.word(name));
  }

  /** {@code initializers} are those of the {@code SpringApplication}. */
  void describeTest(Iterable<?> initializers) {
    try {
      for (String field : TestConfiguration.fieldsOf(initializers)) {
        Events.write(System.nanoTime(), verb + " " + field);
      }
    } catch (Throwable e) {
      Application.report(e);
    }
  }

  /** {@code context} is null for one that failed. */
  void end(long at, Object context) {
    try {
      Object beans = Reflect.get(context, "getBeanDefinitionCount");
      Events.write(at, verb + (beans == null ? " end=failed" : " end=ready beans=" + beans));
    } catch (Throwable e) {
      Application.report(e);
    }
  }
}
