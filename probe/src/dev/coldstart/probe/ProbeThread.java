package dev.coldstart.probe;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** A thread of the probe's own, whose work is no part of the program's. */
abstract class ProbeThread extends Thread implements Thread.UncaughtExceptionHandler {
  private static final List<ProbeThread> ALL = new CopyOnWriteArrayList<>();

  /** The JVM forgets both when a thread ends. */
  private volatile long cpuAtEnd;

  private volatile long allocatedAtEnd;

  private volatile long allocatedAsProgram;
  private volatile boolean isWorking;

  ProbeThread(String name) {
    super(rootGroup(), "coldstart-" + name);
    setDaemon(true);
    setUncaughtExceptionHandler(this);
    ALL.add(this);
  }

  /** That of the JVM's own threads. A program may count those of its group, or wait for them. */
  static ThreadGroup rootGroup() {
    ThreadGroup group = currentThread().getThreadGroup();
    while (group.getParent() != null) {
      group = group.getParent();
    }
    return group;
  }

  /** All other living threads. */
  static List<Thread> ofProgram() {
    ThreadGroup root = rootGroup();
    Thread[] all = new Thread[root.activeCount() * 2];
    List<Thread> others = new ArrayList<>();
    for (int i = 0, count = root.enumerate(all); i < count; i++) {
      if (!(all[i] instanceof ProbeThread)) {
        others.add(all[i]);
      }
    }
    return others;
  }

  /**
   * What the current thread has allocated so far counts as the program's. It has set up parts of
   * the JDK that the program may need too, and the total must not depend on who came first.
   */
  static void countAsProgram() {
    Thread thread = currentThread();
    if (thread instanceof ProbeThread) {
      ((ProbeThread) thread).allocatedAsProgram = Math.max(0, Counters.allocatedBy(thread));
    }
  }

  /** On a full heap even the report of a fault fails, and the program's handler is not to hear. */
  @Override
  public final void uncaughtException(Thread thread, Throwable fault) {}

  abstract void work() throws InterruptedException;

  @Override
  public final void run() {
    isWorking = true;
    try {
      work();
    } catch (InterruptedException e) {
      // A container that clears its threads away leaves the shutdown hook.
    } catch (Throwable e) {
      Application.report(e);
    }
    cpuAtEnd = Math.max(0, Counters.cpuOf(this));
    allocatedAtEnd = Math.max(0, Counters.allocatedBy(this));
    isWorking = false;
  }

  static long cpuOfAll() {
    long sum = 0;
    for (ProbeThread thread : ALL) {
      sum += Math.max(Counters.cpuOf(thread), thread.cpuAtEnd);
    }
    return sum;
  }

  static long allocatedByAll() {
    long sum = 0;
    for (ProbeThread thread : ALL) {
      sum += Math.max(thread.isWorking ? Counters.allocatedBy(thread) : 0, thread.allocatedAtEnd);
      sum -= thread.allocatedAsProgram;
    }
    return sum;
  }
}
