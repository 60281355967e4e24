package dev.coldstart.probe;

import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;

/**
 * One call of {@code SpringApplication.run}, or a management context. No method throws.
 *
 * <p>A start can hold several: Spring Cloud's bootstrap, a parent context and a helper run inside
 * or before the real one, and devtools abandons the first. Only the <em>leading</em> one can end
 * the start, and a test's never does.
 */
public final class Application {
  private static final String STEP_PREFIX = "spring.boot.application.";

  /** How long the real application has to follow one that may be a helper. */
  private static final long HELPER_MILLIS = 5000;

  private static final AtomicLong IDS = new AtomicLong();
  private static final AtomicBoolean OVER = new AtomicBoolean();

  private static volatile Application leading;
  private static volatile Thread leadingThread;

  private final long runAt;
  private final boolean isTest;
  private final ContextReport report;

  /** Null for a management context. */
  private final Class<?> springApplication;

  private volatile Class<?> mainClass;
  private volatile boolean pastStarting;
  private volatile boolean mayBeHelper;
  private volatile boolean isOver;
  private volatile Object context;
  private volatile long readyAt;
  private long readyStepAt;

  private Application(Class<?> springApplication, long runAt, boolean isTest) {
    this.springApplication = springApplication;
    this.runAt = runAt;
    this.isTest = isTest;
    this.report = isStarting() ? new ContextReport(runAt, isTest) : null;
  }

  public static synchronized Application running(
      long entered, Class<?> mainClass, Class<?> springApplication, String[] args) {
    Secrets.noteArguments(args);
    StackTraceElement[] stack = new Throwable().getStackTrace();
    Application application = new Application(springApplication, entered, Roles.isTest(stack));
    application.mainClass = mainClass;
    if (isStarting() && takesTheLead(stack)) {
      Sampler.handOver(leadingThread);
      leadOn(Thread.currentThread());
      Events.write(entered, "lead");
      if (leading == null || !application.isTest) {
        Events.fact("spring.runAt", entered);
        Events.fact("mainClass", mainClass == null ? null : mainClass.getName());
      }
      leading = application;
      Calls.hear();
      Counters.load();
      Cost.since(entered);
      Meter meter = Meter.enter();
      meter.write(null);
      meter.leave();
    }
    return application;
  }

  public static Application management(long entered, Object context) {
    Application application = new Application(null, entered, false);
    application.context = context;
    if (application.report != null) {
      application.report.name("management");
    }
    return application;
  }

  private static boolean takesTheLead(StackTraceElement[] stack) {
    if (leading == null || leading.isOver) {
      return !Roles.isParent(stack);
    }
    // Devtools runs main again on another thread, from inside the first step.
    return !leading.pastStarting && !leading.isTest && leadingThread != Thread.currentThread();
  }

  static void leadOn(Thread thread) {
    leadingThread = thread;
  }

  static Thread leadingThread() {
    return leadingThread;
  }

  static boolean hasBegun() {
    return leading != null;
  }

  public static boolean isStarting() {
    return !OVER.get();
  }

  /** Scoped and prototype beans make steps for ever, so after ready the probe steps aside. */
  public boolean isRecorded() {
    return RequestWatch.isWatching()
        || isStarting() && !(isOver && leading != null && leading.isTest);
  }

  /** Tells coldstart of a fault in the probe, which the application must never see. */
  public static void report(Throwable fault) {
    Throwable cause = fault.getCause() == null ? fault : fault.getCause();
    Events.fact("probe.error", Secrets.maskMessage(cause.toString()));
  }

  public long begin(String name) {
    long id = IDS.incrementAndGet();
    if (!isStarting()) {
      RequestWatch.write("begin " + id + " " + Events.word(name));
      return id;
    }
    Meter meter = Meter.enter();
    long now = meter.write("begin " + id + " " + Events.word(name));
    Sampler.count(1);
    if (isReadyStep(name)) {
      readyStepAt = now;
    }
    meter.leave();
    return id;
  }

  public void tag(long id, String key, String value) {
    tag(Meter.enter(), id, key, value);
  }

  public void tag(long id, String key, Supplier<String> value) {
    Meter meter = Meter.enter();
    try {
      tag(meter, id, key, value.get());
    } catch (Throwable e) {
      // Spring's default recorder never calls the supplier, so this fault is not the application's.
      tag(meter, id, key, "(" + e.getClass().getName() + ")");
    }
  }

  private static void tag(Meter meter, long id, String key, String value) {
    if (value != null) {
      String tag =
          "tag " + id + " " + Events.word(key) + " " + Events.code(Secrets.maskTag(key, value));
      if (isStarting()) {
        Events.write(meter.enteredAt(), tag);
      } else {
        RequestWatch.write(tag);
      }
    }
    meter.leave();
  }

  public void end(long id, String name) {
    if (!isStarting()) {
      RequestWatch.write("end " + id);
      return;
    }
    Meter meter = Meter.enter();
    long now = meter.write("end " + id);
    Sampler.count(-1);
    pastStarting = true;
    meter.leave();
    boolean isLast =
        springApplication == null ? "spring.context.refresh".equals(name) : isReadyStep(name);
    if (isLast && !isOver) {
      readyAt = now;
      becameReady();
    }
  }

  private void becameReady() {
    boolean endsTheStart = this == leading && !isTest;
    if (endsTheStart && !mayBeHelper) {
      if (OVER.compareAndSet(false, true)) {
        Events.write(readyAt, "ready");
        Facts.writeTotals();
        report.end(readyAt, context);
        Facts.writeTheRest(springApplication, mainClass, context);
      }
      return;
    }
    if (endsTheStart) {
      Facts.writeTotals();
    }
    report.end(readyAt, context);
    isOver = true;
    if (isTest) {
      // The test framework may want its memory back.
      context = null;
    } else if (endsTheStart) {
      Thread thread = Thread.currentThread();
      new ProbeThread("helper") {
        @Override
        void work() throws InterruptedException {
          thread.join(HELPER_MILLIS);
          settle(Application.this);
        }
      }.start();
    }
  }

  /** If that may have been a helper, and no other has followed, it was the application. */
  private static synchronized void settle(Application last) {
    boolean isAwaited = last != null && last == leading && last.isOver && !last.isTest;
    if (isAwaited && OVER.compareAndSet(false, true)) {
      Events.write(last.readyAt, "ready");
      Facts.writeTheRest(last.springApplication, last.mainClass, SpringFacts.ifOpen(last.context));
    }
  }

  /** There is no more time to wait for another application. */
  static void settle() {
    settle(leading);
  }

  /** Boot 2.4 and 2.5 call the step {@code running}. */
  private static boolean isReadyStep(String name) {
    return (STEP_PREFIX + "ready").equals(name) || (STEP_PREFIX + "running").equals(name);
  }

  /** The sources and initializers of the {@code SpringApplication}, once they are all there. */
  public void isMadeOf(Collection<?> sources, Iterable<?> initializers) {
    if (!isStarting()) {
      return;
    }
    Meter meter = Meter.enter();
    Object first = sources.isEmpty() ? "application" : sources.iterator().next();
    report.name(TestConfiguration.nameOf(first));
    mayBeHelper = !isTest && Roles.mayBeHelper(mainClass, sources);
    if (isTest) {
      report.describeTest(initializers);
      // Boot takes the test for the main class.
      if (this == leading && first instanceof Class) {
        mainClass = (Class<?>) first;
        Events.fact("mainClass", mainClass.getName());
      }
    }
    meter.leave();
  }

  public void hasContext(Object context, Object ownRecorder) throws ReflectiveOperationException {
    if (this.context == null) {
      this.context = context;
      SpringFacts.keepInjectable(context, ownRecorder);
    }
  }

  /** The figure of Spring's "Started in" line. */
  public void started(Duration timeTaken) {
    if (this == leading && !isTest && timeTaken != null) {
      Events.fact("spring.startedNs", timeTaken.toNanos());
    }
  }

  /**
   * Boot starts its clock a little before it builds the hook, and this tells how much. Since 3.2 it
   * counts on the wall clock, which can be set, so an unlikely answer is ignored.
   */
  public void readyAfter(Duration timeTaken) {
    if (this == leading && !isTest && timeTaken != null) {
      long began = readyStepAt - timeTaken.toNanos();
      if (began < runAt && runAt - began < Duration.ofSeconds(1).toNanos()) {
        Events.fact("spring.runAt", began);
      }
    }
  }

  public void failed(Throwable exception) {
    long now = System.nanoTime();
    if (isStarting()) {
      report.end(now, null);
    }
    if (this != leading || isTest) {
      isOver = true;
    } else if (OVER.compareAndSet(false, true)) {
      try {
        Events.write(now, "failed " + Events.code(Stacks.causes(exception)));
        Events.write(now, "stack " + Events.code(Stacks.ofRootCause(exception)));
      } catch (Throwable e) {
        Events.write(now, "failed " + exception.getClass().getName());
      }
      try {
        BeanFacts.writeFailedEdges(exception);
      } catch (Throwable e) {
        report(e);
      }
      writeFacts();
    }
  }

  /** The JVM is going down before any ready or failure. */
  static void stopped() {
    if (OVER.compareAndSet(false, true)) {
      writeFacts();
    }
  }

  private static void writeFacts() {
    Application last = leading;
    if (last == null) {
      Facts.writeWithoutSpring();
    } else {
      Facts.writeTotals();
      Facts.writeTheRest(last.springApplication, last.mainClass, last.isTest ? null : last.context);
    }
  }
}
