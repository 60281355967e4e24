package dev.coldstart.probe;

import com.sun.management.ThreadMXBean;
import java.lang.reflect.Method;

/**
 * Corrects JDK 8's total of allocation. That has the ended threads right, but adds the caller's
 * bytes in place of each live thread's, and never falls. Asked only ever by new threads, which have
 * allocated next to nothing, it is the sum of the ended ones.
 */
final class EndedThreads {
  private static final int MOST_TRIES = 8;

  /** After so many calls, reflection makes a class for the method, at the caller's expense. */
  private static final int CALLS_TO_INFLATE = 16;

  private static final int MOST_BYTES_A_NANOSECOND = 100;

  private final ThreadMXBean threads;
  private final Method total;

  /** How many times the total has the caller's bytes: 1 where it is right, and 0 until known. */
  private long times;

  private long bytes;
  private long count = -1;
  private long questions;
  private boolean isSettled;

  EndedThreads(ThreadMXBean threads, Method total) {
    this.threads = threads;
    this.total = total;
    for (int i = 0; i < CALLS_TO_INFLATE; i++) {
      try {
        total.invoke(null);
      } catch (ReflectiveOperationException | RuntimeException noReceiver) {
        // It has counted the call, and the JVM was not asked.
      }
    }
  }

  /** With the living ones. A thread that is just ending is in neither sum, so it is asked twice. */
  long allocatedByAll() throws ReflectiveOperationException, InterruptedException {
    if (times == 1) {
      return (Long) total.invoke(threads);
    }
    for (int tries = 0; tries < MOST_TRIES; tries++) {
      long ended = ended();
      if (ended != count || !isSettled || times == 0) {
        isSettled = ended == count;
        count = ended;
        ask();
      }
      long sum = bytes + living();
      if (times == 1) {
        return bytes;
      } else if (times > 1 && ended() == count) {
        return sum;
      }
    }
    return Counters.UNKNOWN;
  }

  /** JDK 8 gives garbage for a thread that has yet to run, or that is changing its buffer. */
  private long living() {
    long[] ids = threads.getAllThreadIds();
    long[] cpu = threads.getThreadCpuTime(ids);
    long[] once = threads.getThreadAllocatedBytes(ids);
    long[] again = threads.getThreadAllocatedBytes(ids);
    long sum = 0;
    for (int i = 0; i < ids.length; i++) {
      long its = Math.min(once[i], again[i]);
      sum += its > 0 && its / MOST_BYTES_A_NANOSECOND <= cpu[i] ? its : 0;
    }
    return sum;
  }

  private long ended() {
    return threads.getTotalStartedThreadCount() - threads.getThreadCount() - questions;
  }

  private void ask() throws InterruptedException {
    Thread asking =
        new ProbeThread("question") {
          @Override
          void work() {
            try {
              times = times == 0 ? times() : times;
              bytes = (Long) total.invoke(threads);
            } catch (ReflectiveOperationException e) {
              times = 0;
            }
          }
        };
    questions++;
    asking.start();
    asking.join();
  }

  /** By how the total rises with the caller's own bytes. 0 if anything else has moved it. */
  private long times() throws ReflectiveOperationException {
    long self = Thread.currentThread().getId();
    for (int tries = 0; tries < MOST_TRIES; tries++) {
      long ownBefore = threads.getThreadAllocatedBytes(self);
      long before = (Long) total.invoke(threads);
      long own = threads.getThreadAllocatedBytes(self) - ownBefore;
      long rise = (Long) total.invoke(threads) - before;
      if (own > 0 && rise > 0 && rise % own == 0) {
        return rise / own;
      }
    }
    return 0;
  }
}
