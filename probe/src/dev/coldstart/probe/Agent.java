package dev.coldstart.probe;

import java.lang.instrument.Instrumentation;

/**
 * The probe's entry point.
 *
 * <p>Every JVM below a launcher loads it, so it keeps quiet and never throws. It runs before the
 * JIT has warmed up and uses no lambda, whose machinery would move time into the probe.
 */
public final class Agent {
  private Agent() {}

  public static void premain(String options, Instrumentation instrumentation) {
    long entered = System.nanoTime();
    try {
      if (isGradlesDaemon() || !Events.open(System.getenv("COLDSTART_EVENTS"), entered)) {
        return;
      }
      Events.fact("writer", "probe");
      // The JVM has sized itself by these. After ready, the quota that it reads may be lifted.
      Events.fact("processors", Runtime.getRuntime().availableProcessors());
      if (Events.isAlone()) {
        ThisProcess.writeLaunch();
      }
      Steal.begin();
      Facts.of(instrumentation);
      Application.leadOn(Thread.currentThread());
      Sampler.startIfWanted();
      LastWords.install();
      RequestWatch.startIfWanted();
      if (!mayBeOnDesktop()) {
        Calls.hear();
      }
      SpringHook.install(instrumentation, entered);
      Totals.startIfWanted();
    } catch (Throwable e) {
      Application.report(e);
    }
  }

  /**
   * There {@code main} may yet ask for the system's proxies, which the JDK looks up only once, as
   * its selector is first used.
   */
  private static boolean mayBeOnDesktop() {
    return !"Linux".equals(System.getProperty("os.name"))
        || !System.getenv().getOrDefault("XDG_CURRENT_DESKTOP", "").isEmpty()
        || System.getProperty("java.net.useSystemProxies") != null;
  }

  /** Behind a script it inherits the probe. It outlives the run, so it must hold nothing of it. */
  private static boolean isGradlesDaemon() {
    return System.getProperty("sun.java.command", "").startsWith("org.gradle.launcher.daemon.");
  }
}
