package dev.coldstart.probe;

import java.lang.instrument.Instrumentation;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;

/**
 * One call of {@code SpringApplication.run}, as the hook reports it. No method throws.
 *
 * <p>A start can hold several: Spring Cloud's bootstrap and a parent context run inside or before
 * the real one, and devtools abandons the first. Only the <em>leading</em> one can end the start.
 */
public final class Application {
  private static final String STEP_PREFIX = "spring.boot.application.";
  private static final AtomicLong IDS = new AtomicLong();
  private static final AtomicBoolean OVER = new AtomicBoolean();

  private static volatile Application leading;
  private static volatile Thread leadingThread;
  private static volatile Instrumentation instrumentation;

  private final Class<?> mainClass;
  private final Class<?> springApplication;
  private final long runAt;
  private volatile boolean pastStarting;
  private volatile Object context;
  private long readyStepAt;

  private Application(Class<?> mainClass, Class<?> springApplication, long runAt) {
    this.mainClass = mainClass;
    this.springApplication = springApplication;
    this.runAt = runAt;
  }

  public static Application running(
      long entered, Class<?> mainClass, Class<?> springApplication, String[] args) {
    Secrets.noteArguments(args);
    Application application = new Application(mainClass, springApplication, entered);
    if (isStarting() && takesTheLead()) {
      leading = application;
      Sampler.handOver(leadingThread);
      leadOn(Thread.currentThread());
      Events.write(entered, "lead");
      Events.fact("spring.runAt", entered);
      Events.fact("mainClass", mainClass == null ? null : mainClass.getName());
      Counters.load();
      Cost.since(entered);
      Meter meter = Meter.enter();
      meter.write(null);
      meter.leave();
    }
    return application;
  }

  private static boolean takesTheLead() {
    if (leading != null) {
      // Devtools runs main again on another thread, from inside the first step.
      return !leading.pastStarting && leadingThread != Thread.currentThread();
    }
    for (StackTraceElement frame : new Throwable().getStackTrace()) {
      if (frame.getMethodName().equals("configureAsChildIfNecessary")) {
        return false;
      }
    }
    return true;
  }

  static void runsIn(Instrumentation jvm) {
    instrumentation = jvm;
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

  /** Tells coldstart of a fault in the probe, which the application must never see. */
  public static void report(Throwable fault) {
    Throwable cause = fault.getCause() == null ? fault : fault.getCause();
    Events.fact("probe.error", Secrets.maskMessage(cause.toString()));
  }

  public long begin(String name) {
    Meter meter = Meter.enter();
    long id = IDS.incrementAndGet();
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
    if (value != null && isStarting()) {
      Events.write(
          meter.enteredAt(),
          "tag " + id + " " + Events.word(key) + " " + Events.code(Secrets.maskTag(key, value)));
    }
    meter.leave();
  }

  public void end(long id, String name) {
    if (!isStarting()) {
      return;
    }
    Meter meter = Meter.enter();
    long now = meter.write("end " + id);
    Sampler.count(-1);
    pastStarting = true;
    meter.leave();
    if (this == leading && isReadyStep(name) && OVER.compareAndSet(false, true)) {
      Events.write(now, "ready");
      writeFacts();
    }
  }

  /** Boot 2.4 and 2.5 call the step {@code running}. */
  private static boolean isReadyStep(String name) {
    return (STEP_PREFIX + "ready").equals(name) || (STEP_PREFIX + "running").equals(name);
  }

  public void hasContext(Object context, Object ownRecorder) throws ReflectiveOperationException {
    if (this.context == null) {
      this.context = context;
      SpringFacts.keepInjectable(context, ownRecorder);
    }
  }

  /** The figure of Spring's "Started in" line. */
  public void started(Duration timeTaken) {
    if (this == leading && timeTaken != null) {
      Events.fact("spring.startedNs", timeTaken.toNanos());
    }
  }

  /**
   * Boot starts its clock a little before it builds the hook, and this tells how much. Since 3.2 it
   * counts on the wall clock, which can be set, so an unlikely answer is ignored.
   */
  public void readyAfter(Duration timeTaken) {
    if (this == leading && timeTaken != null) {
      long began = readyStepAt - timeTaken.toNanos();
      if (began < runAt && runAt - began < Duration.ofSeconds(1).toNanos()) {
        Events.fact("spring.runAt", began);
      }
    }
  }

  public void failed(Throwable exception) {
    if (this == leading && OVER.compareAndSet(false, true)) {
      long now = System.nanoTime();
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
    try {
      Meter.writeTotals();
      ThisProcess.writeUsage();
      Events.fact("probe.costNs", Cost.nanos());
      if (Sampler.isOn()) {
        Sampler.writeTotals();
      }
      JvmFacts.write();
    } catch (Throwable e) {
      report(e);
    }
    Application application = leading;
    try {
      // Without Spring the exit may be what is timed, and this would add to it.
      if (application != null || Sampler.needsLibraries()) {
        Libraries.write(
            instrumentation.getAllLoadedClasses(),
            application == null ? null : application.mainClass,
            application == null
                ? ClassLoader.getSystemClassLoader()
                : application.springApplication.getClassLoader());
      }
    } catch (Throwable e) {
      report(e);
    }
    try {
      if (application != null) {
        SpringFacts.write(
            application.springApplication, application.mainClass, application.context);
      }
    } catch (Throwable e) {
      report(e);
    }
    Events.write(System.nanoTime(), "done");
  }
}
