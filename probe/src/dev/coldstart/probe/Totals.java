package dev.coldstart.probe;

import java.io.File;

/**
 * The work of a JVM that is not Spring. Nothing tells it when it is ready, so it writes its totals
 * all along, and the reader takes those of the instant at which the start ended.
 */
final class Totals extends ProbeThread {
  private static final long MILLISECOND = 1_000_000L;

  /** The readings are this part of the time so far apart, within these bounds. */
  private static final int GROWTH = 50;

  private static final long SHORTEST_PAUSE = 20 * MILLISECOND;
  private static final long LONGEST_PAUSE = 100 * MILLISECOND;

  /** How long the counters are left to a Spring that is on its way, which loads them itself. */
  private static final long LEFT_TO_SPRING = 2000 * MILLISECOND;

  private static boolean hasEnded;

  private Totals() {
    super("totals");
  }

  /** No line of a log tells of such a JVM's ready, so there the reading at its exit is enough. */
  static void startIfWanted() {
    if (!Events.isLog()) {
      new Totals().start();
    }
  }

  @Override
  void work() throws InterruptedException {
    String finish = System.getenv("COLDSTART_FINISH_REQUEST");
    File request = finish == null ? null : new File(finish);
    long from = System.nanoTime();
    boolean expectsSpring = SpringHook.isExpected();
    if (expectsSpring) {
      Sampler.expectSteps();
      Events.fact("spring.expected", true);
    }
    while (Application.isStarting() && !Application.hasBegun()) {
      long elapsed = System.nanoTime() - from;
      boolean isOver = request != null && request.exists();
      if (isOver || !expectsSpring || elapsed > LEFT_TO_SPRING) {
        write();
      }
      // Without its folder the run is over, as it is for a daemon that has outlived it.
      if (elapsed > Sampler.PATIENCE && (request == null || !request.getParentFile().exists())) {
        write(System.nanoTime(), Counters.UNKNOWN, Counters.UNKNOWN);
        return;
      }
      sleep(Math.min(LONGEST_PAUSE, Math.max(SHORTEST_PAUSE, elapsed / GROWTH)) / MILLISECOND);
      if (isOver) {
        Facts.writeWithoutSpring();
        return;
      }
    }
  }

  /** Before any facts, since writing those allocates and loads classes. */
  static synchronized void writeLast() {
    try {
      write();
    } catch (Throwable e) {
      Application.report(e);
    }
    hasEnded = true;
  }

  private static synchronized void write() {
    if (hasEnded) {
      return;
    }
    Counters.loadTotals();
    long classes = Counters.classesLoaded();
    long allocated = Meter.allocatedByProgram();
    if (classes != Counters.UNKNOWN) {
      write(System.nanoTime(), allocated, classes);
    }
  }

  private static void write(long at, long allocated, long classes) {
    String prefix = Events.prefix(at, Application.leadingThread());
    Events.append(prefix + "totals " + allocated + " " + classes + "\n");
  }
}
