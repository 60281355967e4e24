package dev.coldstart.probe;

import java.lang.management.ClassLoadingMXBean;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.List;

/**
 * The JVM's own counters. Each is {@link #UNKNOWN} until they are loaded, in a runtime that lacks
 * it, and for a virtual thread.
 */
final class Counters {
  static final long UNKNOWN = -1;

  private static final long MILLISECOND = 1_000_000L;
  private static final String JDK_19 = "63";

  /** Each is set last of what is loaded with it, so that the others are there when it is. */
  private static volatile ThreadMXBean threads;

  private static volatile GarbageCollectorMXBean[] pausing;

  private static boolean isMissing;
  private static boolean countsAllocations;
  private static ClassLoadingMXBean classes;

  /** Before JDK 20 no bean times the pauses of G1's concurrent cycles. In nanoseconds. */
  private static PerfCounter cyclePauses;

  /** Until JDK 19 each sample of a stack stops all threads. In nanoseconds. */
  private static PerfCounter safepoints;

  private Counters() {}

  /** Those that the totals of work need. It takes tens of milliseconds. */
  static synchronized void loadTotals() {
    if (threads != null || isMissing) {
      return;
    }
    try {
      classes = ManagementFactory.getClassLoadingMXBean();
      ThreadMXBean bean = ManagementFactory.getThreadMXBean();
      try {
        countsAllocations = bean instanceof com.sun.management.ThreadMXBean;
      } catch (LinkageError noJdkManagement) {
        // The standard counters remain.
      }
      threads = bean;
      ProbeThread.countAsProgram();
    } catch (LinkageError | RuntimeException e) {
      // A runtime without the management module still has its steps and stacks.
      isMissing = true;
    }
  }

  /** All of them. A Spring application would spend most of that time anyway. */
  static synchronized void load() {
    loadTotals();
    if (threads == null || pausing != null) {
      return;
    }
    try {
      List<GarbageCollectorMXBean> found = new ArrayList<>();
      List<String> names = new ArrayList<>();
      for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
        names.add(collector.getName());
        if (timesPauses(collector.getName())) {
          found.add(collector);
        }
      }
      if (names.contains("G1 Old Generation") && !names.contains("G1 Concurrent GC")) {
        cyclePauses = PerfCounter.named("sun.gc.collector.2.time", Events.pid());
      }
      if (System.getProperty("java.class.version", "").compareTo(JDK_19) < 0) {
        safepoints = PerfCounter.named("sun.rt.safepointTime", Events.pid());
      }
      if (threads.isThreadContentionMonitoringSupported()) {
        threads.setThreadContentionMonitoringEnabled(true);
      }
      pausing = found.toArray(new GarbageCollectorMXBean[0]);
    } catch (LinkageError | RuntimeException e) {
      // The totals remain.
    }
  }

  /** In spite of its name, "G1 Concurrent GC" times only the pauses of a concurrent cycle. */
  static boolean timesPauses(String collector) {
    return !collector.endsWith("Cycles")
        && !collector.equals("ZGC")
        && !collector.equals("ConcurrentMarkSweep");
  }

  static long cpuOf(Thread thread) {
    try {
      return threads == null ? UNKNOWN : threads.getThreadCpuTime(thread.getId());
    } catch (RuntimeException e) {
      return UNKNOWN;
    }
  }

  static long allocatedBy(Thread thread) {
    try {
      return threads == null || !countsAllocations
          ? UNKNOWN
          : ((com.sun.management.ThreadMXBean) threads).getThreadAllocatedBytes(thread.getId());
    } catch (RuntimeException e) {
      return UNKNOWN;
    }
  }

  /** Threads that have ended count. */
  static long allocatedByAll() {
    return threads == null || !countsAllocations
        ? UNKNOWN
        : Allocation.ofAll((com.sun.management.ThreadMXBean) threads);
  }

  static long classesLoaded() {
    return threads == null ? UNKNOWN : classes.getTotalLoadedClassCount();
  }

  /** The sum of the pauses for garbage collection, to about a millisecond. */
  static long paused() {
    if (pausing == null) {
      return UNKNOWN;
    }
    long millis = 0;
    for (GarbageCollectorMXBean collector : pausing) {
      millis += Math.max(0, collector.getCollectionTime());
    }
    return millis * MILLISECOND + (cyclePauses == null ? 0 : cyclePauses.value());
  }

  /** The same with the JVM's other stops of all threads, where it has many. */
  static long stopped() {
    long paused = paused();
    return paused == UNKNOWN || safepoints == null ? paused : Math.max(paused, safepoints.value());
  }

  /** How long it has slept, been parked or waited for a signal, since the counters were loaded. */
  static long waitedBy(Thread thread) {
    ThreadInfo info = infoOf(thread);
    return info == null || info.getWaitedTime() < 0 ? UNKNOWN : info.getWaitedTime() * MILLISECOND;
  }

  static ThreadInfo infoOf(Thread thread) {
    return threads == null ? null : threads.getThreadInfo(thread.getId());
  }
}
