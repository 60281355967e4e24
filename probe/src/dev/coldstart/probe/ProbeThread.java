package dev.coldstart.probe;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** A thread of the probe's own, whose work is no part of the program's. */
abstract class ProbeThread extends Thread implements Thread.UncaughtExceptionHandler {
  private static final List<ProbeThread> ALL = new CopyOnWriteArrayList<>();

  /** The JVM forgets both when a thread ends. */
  private volatile long cpuAtEnd;

  private volatile long allocatedAtEnd;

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

  /** On a full heap even the report of a fault fails, and the program's handler is not to hear. */
  @Override
  public final void uncaughtException(Thread thread, Throwable fault) {}

  abstract void work() throws InterruptedException;

  @Override
  public final void run() {
    try {
      work();
    } catch (InterruptedException e) {
      // A container that clears its threads away leaves the shutdown hook.
    } catch (Throwable e) {
      Application.report(e);
    }
    cpuAtEnd = Math.max(0, Counters.cpuOf(this));
    allocatedAtEnd = Math.max(0, Counters.allocatedBy(this));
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
      sum += Math.max(Counters.allocatedBy(thread), thread.allocatedAtEnd);
    }
    return sum;
  }
}
