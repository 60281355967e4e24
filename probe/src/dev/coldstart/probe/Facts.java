package dev.coldstart.probe;

import java.lang.instrument.Instrumentation;

/** All that is told once the start is over. A fault in one part costs no other. */
final class Facts {
  private static volatile Instrumentation instrumentation;
  private static boolean isTold;

  private Facts() {}

  static void of(Instrumentation jvm) {
    instrumentation = jvm;
  }

  /** What goes on growing, and must be read at Spring's ready. */
  static void writeTotals() {
    try {
      Meter.writeTotals();
    } catch (Throwable e) {
      Application.report(e);
    }
    writeUsage();
  }

  /** Once: when coldstart says that the start is over, or else as the JVM goes down. */
  static synchronized void writeWithoutSpring() {
    if (isTold) {
      return;
    }
    isTold = true;
    Totals.writeLast();
    writeUsage();
    writeTheRest(null, null, null);
  }

  private static void writeUsage() {
    try {
      if (Counters.classesLoaded() != Counters.UNKNOWN) {
        Events.fact("probe.threadsCpuNs", ProbeThread.cpuOfAll());
      }
      ThisProcess.writeUsage();
      Events.fact("probe.costNs", Cost.nanos());
      if (Sampler.isOn()) {
        Sampler.writeTotals();
      }
    } catch (Throwable e) {
      Application.report(e);
    }
  }

  /** Each is null where there is none. */
  static void writeTheRest(Class<?> springApplication, Class<?> mainClass, Object context) {
    // The probe goes on until the JVM ends, so only coldstart can have asked before that.
    boolean isUntimed = Application.isStarting();
    try {
      JvmFacts.write();
    } catch (Throwable e) {
      Application.report(e);
    }
    try {
      // Without Spring the exit may be what is timed, and this would add to it.
      if (springApplication != null || Sampler.needsLibraries(isUntimed)) {
        Libraries.write(
            instrumentation.getAllLoadedClasses(),
            mainClass,
            springApplication == null
                ? ClassLoader.getSystemClassLoader()
                : springApplication.getClassLoader());
      }
    } catch (Throwable e) {
      Application.report(e);
    }
    try {
      if (springApplication != null) {
        SpringFacts.write(springApplication, mainClass, context);
      }
    } catch (Throwable e) {
      Application.report(e);
    }
    Events.write(System.nanoTime(), "done");
  }
}
