package dev.coldstart.probe;

import java.io.IOException;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The work of one of the application's threads. The probe's code runs between {@link #enter} and
 * {@link #leave}, and what it allocates there is left out.
 */
final class Meter {
  /** A thread that has been off its processor for less than this is not asked why. */
  private static final long WORTH_ASKING = 500_000L;

  /** Steal and waits cost more to read: it takes this much time off the processor and its queue. */
  private static final long WORTH_A_LOOK = 4_000_000L;

  /** Or this much time, so that a step does not get the steal of long ago. */
  private static final long STALE = 100_000_000L;

  private static final int MOST_TRIES = 3;

  private static final ThreadLocal<Meter> OF_THREAD = new ThreadLocal<>();
  private static final AtomicLong PROBES_BYTES = new AtomicLong();

  private static volatile boolean hasSchedstat = true;

  private final Thread thread = Thread.currentThread();
  private long enteredAt;
  private long cpuAtEntry;
  private long allocatedAtEntry;
  private long probesBytes;

  private long cpu;
  private long queued = Counters.UNKNOWN;
  private long paused = Counters.UNKNOWN;
  private long stolen = Counters.UNKNOWN;
  private long waited = Counters.UNKNOWN;

  private final Steal steal = new Steal();
  private long lookedAt = System.nanoTime() - STALE;
  private long offWhenLooked;

  /** The clock less the CPU time, when it was last asked why. */
  private long idleWhenAsked = Long.MIN_VALUE;

  private Meter() {}

  static Meter enter() {
    long now = System.nanoTime();
    Meter meter = OF_THREAD.get();
    if (meter == null) {
      meter = new Meter();
      OF_THREAD.set(meter);
    }
    meter.enteredAt = now;
    meter.cpuAtEntry = Counters.cpuOf(meter.thread);
    meter.allocatedAtEntry = Counters.allocatedBy(meter.thread);
    return meter;
  }

  long enteredAt() {
    return enteredAt;
  }

  void leave() {
    if (allocatedAtEntry != Counters.UNKNOWN) {
      long bytes = Math.max(0, Counters.allocatedBy(thread) - allocatedAtEntry);
      probesBytes += bytes;
      PROBES_BYTES.addAndGet(bytes);
    }
    // By the clock, a wait for a processor would count as the probe's.
    if (cpuAtEntry == Counters.UNKNOWN) {
      Cost.since(enteredAt);
    } else {
      Cost.add(Counters.cpuOf(thread) - cpuAtEntry);
    }
  }

  /** Writes the event, if there is one, with a reading of the counters. Returns their instant. */
  long write(String event) {
    long now = read();
    String prefix = Events.ownPrefix(now);
    StringBuilder lines = new StringBuilder(192);
    if (event != null) {
      lines.append(prefix).append(event).append('\n');
    }
    if (cpu != Counters.UNKNOWN) {
      boolean isCounted = allocatedAtEntry != Counters.UNKNOWN;
      lines.append(prefix).append("gauge ").append(cpu);
      lines.append(' ').append(Counters.classesLoaded());
      lines.append(' ').append(isCounted ? allocatedAtEntry - probesBytes : Counters.UNKNOWN);
      lines.append(' ').append(queued).append(' ').append(paused);
      lines.append(' ').append(stolen).append(' ').append(waited).append('\n');
    }
    Events.append(lines.toString());
    return now;
  }

  /**
   * Asking for the CPU time is where a busy system tends to switch threads. So it is asked again
   * until no wait lies between the readings and their instant.
   */
  private long read() {
    cpu = cpuAtEntry;
    for (int tries = 0; ; tries++) {
      long now = System.nanoTime();
      boolean isStale = now - lookedAt >= STALE;
      if (cpu == Counters.UNKNOWN || (now - cpu - WORTH_ASKING < idleWhenAsked && !isStale)) {
        return now;
      }
      idleWhenAsked = now - cpu;
      queued = queued();
      paused = Counters.stopped();
      if (isStale || now - cpu - queued - offWhenLooked >= WORTH_A_LOOK) {
        lookedAt = now;
        offWhenLooked = now - cpu - queued;
        stolen = steal.read();
        waited = Counters.waitedBy(thread);
      }
      if (tries == MOST_TRIES) {
        return now;
      }
      cpu = Counters.cpuOf(thread);
    }
  }

  /**
   * How long this thread has waited for a processor. A kernel that does not count it says 0 0 0.
   */
  private static long queued() {
    try {
      String line = hasSchedstat ? ThisProcess.read("/proc/thread-self/schedstat") : "0 ";
      int start = line.indexOf(' ') + 1;
      return line.startsWith("0 ")
          ? Counters.UNKNOWN
          : Long.parseLong(line.substring(start, line.indexOf(' ', start)));
    } catch (IOException | RuntimeException e) {
      hasSchedstat = false;
      return Counters.UNKNOWN;
    }
  }

  /** By all threads, less what the probe has allocated for its steps and samples. */
  static long allocatedByProgram() {
    long all = Counters.allocatedByAll();
    return all == Counters.UNKNOWN ? all : all - PROBES_BYTES.get() - ProbeThread.allocatedByAll();
  }

  /** Before any other fact, since writing those allocates and loads classes. */
  static void writeTotals() {
    long classes = Counters.classesLoaded();
    long allocated = allocatedByProgram();
    if (allocated != Counters.UNKNOWN) {
      Events.fact("work.allocatedBytes", allocated);
    }
    if (classes != Counters.UNKNOWN) {
      Events.fact("work.loaded", classes);
    }
  }
}
