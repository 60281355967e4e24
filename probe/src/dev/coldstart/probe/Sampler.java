package dev.coldstart.probe;

import java.lang.management.ThreadInfo;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

/**
 * Samples the stacks of the start-up thread and of each thread that has an open step, whether it
 * runs or not. It only writes them down: what they mean is decided outside the measured process.
 */
final class Sampler extends ProbeThread {
  private static final long MILLISECOND = 1_000_000L;
  private static final long DEFAULT_INTERVAL = 20 * MILLISECOND;
  private static final long LIGHT_INTERVAL = 50 * MILLISECOND;

  /** A JVM that nobody will stop, and that has not called Spring by then, is left alone. */
  private static final long PATIENCE = 30_000 * MILLISECOND;

  /** A JVM that is not Spring never says that it is ready. */
  private static final int MOST_ROUNDS = 60_000;

  private static final Map<Thread, Watched> WATCHED = new ConcurrentHashMap<>();
  private static volatile boolean isOn;
  private static volatile boolean isLight;
  private static volatile long from;

  private final long interval;
  private final FrameIds frames = new FrameIds();
  private final Bystanders bystanders = new Bystanders(frames);

  /** A thread that is sampled. */
  static final class Watched {
    volatile int openSteps;
    StackTraceElement[] last = {};
    long cpu = Counters.UNKNOWN;
  }

  Sampler(long interval) {
    super("sampler");
    this.interval = interval;
  }

  static void startIfWanted() {
    isLight = !isYes(System.getenv("COLDSTART_WHY"));
    if (isLight && isYes(System.getenv("COLDSTART_NO_SAMPLING"))) {
      return;
    }
    long interval = isLight ? LIGHT_INTERVAL : parse(System.getenv("COLDSTART_WHY_INTERVAL"));
    isOn = true;
    from = System.nanoTime();
    WATCHED.put(Thread.currentThread(), new Watched());
    Events.fact("why.intervalNs", interval);
    Events.fact("why.from", from);
    new Sampler(interval).start();
    if (isLight) {
      // The counters would slow a short program, and move some of Spring's work off its thread.
      Events.fact("why.light", true);
      return;
    }
    new ProbeThread("counters") {
      @Override
      void work() {
        Throttling.begin();
        Counters.load();
      }
    }.start();
  }

  static void writeTotals() {
    Throttling.write();
    Events.fact("why.heapBytes", Runtime.getRuntime().totalMemory());
    Events.fact("why.heapMaxBytes", Runtime.getRuntime().maxMemory());
    if (Counters.paused() != Counters.UNKNOWN) {
      Events.fact("why.gcNs", Counters.paused());
    }
  }

  private static boolean isYes(String value) {
    String word = value == null ? "" : value.trim();
    return word.equals("1")
        || word.equalsIgnoreCase("true")
        || word.equalsIgnoreCase("yes")
        || word.equalsIgnoreCase("on");
  }

  /** Reads {@code 10ms} or {@code 1s}. */
  static long parse(String duration) {
    String text = duration == null ? "" : duration.trim();
    try {
      long unit = text.endsWith("ms") ? MILLISECOND : 1000 * MILLISECOND;
      String number = text.substring(0, text.lastIndexOf(unit == MILLISECOND ? "ms" : "s"));
      return Math.max(MILLISECOND, (long) (Double.parseDouble(number) * unit));
    } catch (RuntimeException e) {
      return DEFAULT_INTERVAL;
    }
  }

  static boolean isOn() {
    return isOn;
  }

  /** Whether the samples are worth the time that it takes to list the jars. */
  static boolean needsLibraries() {
    return isOn && (!isLight || System.nanoTime() - from > 1000 * MILLISECOND);
  }

  /** The current thread has begun a step (1), or ended one (-1). */
  static void count(int change) {
    if (isOn) {
      Watched watched = WATCHED.get(Thread.currentThread());
      if (watched == null) {
        watched = new Watched();
        WATCHED.put(Thread.currentThread(), watched);
      }
      watched.openSteps = Math.max(0, watched.openSteps + change);
    }
  }

  /** What the previous start-up thread left open is over. */
  static void handOver(Thread previous) {
    Watched watched = previous == null ? null : WATCHED.get(previous);
    if (watched != null && previous != Thread.currentThread()) {
      watched.openSteps = 0;
    }
    count(0);
  }

  @Override
  void work() {
    long due = System.nanoTime();
    for (int round = 0; round < MOST_ROUNDS && isWanted(); round++) {
      // A program that is over within one interval pays for no sample.
      if (round > 0 || !isLight) {
        sampleAll();
      }
      // A round that was missed is not made up for.
      long now = System.nanoTime();
      due += interval * Math.max(1, (now - due) / interval + 1);
      for (; now < due; now = System.nanoTime()) {
        Thread.interrupted();
        LockSupport.parkNanos(due - now);
      }
    }
  }

  private static boolean isWanted() {
    boolean isUnasked = isLight && Events.isAlone() && !Application.hasBegun();
    return Application.isStarting() && !(isUnasked && System.nanoTime() - from > PATIENCE);
  }

  private void sampleAll() {
    for (Map.Entry<Thread, Watched> entry : WATCHED.entrySet()) {
      if (entry.getValue().openSteps > 0 || entry.getKey() == Application.leadingThread()) {
        sample(entry.getKey(), entry.getValue());
      }
    }
  }

  /**
   * Asking for a stack stops the thread, and before JDK 19 all others too, so one that has not run
   * is not asked again. Two samples in a row share most frames, and a line has only the new ones.
   */
  void sample(Thread thread, Watched watched) {
    Thread.State state = thread.getState();
    long cpu = Counters.cpuOf(thread);
    StackTraceElement[] last = watched.last;
    boolean hasRun = cpu == Counters.UNKNOWN || cpu != watched.cpu;
    long before = System.nanoTime();
    StackTraceElement[] stack = hasRun ? thread.getStackTrace() : last;
    long at = before + (System.nanoTime() - before) / 2;
    if (stack.length == 0 || !Application.isStarting()) {
      return;
    }
    boolean isStill = state != Thread.State.RUNNABLE && thread.getState() == state;
    ThreadInfo info = isStill ? Counters.infoOf(thread) : null;

    int kept = 0;
    while (kept < stack.length
        && kept < last.length
        && stack[stack.length - 1 - kept].equals(last[last.length - 1 - kept])) {
      kept++;
    }
    watched.last = stack;
    watched.cpu = cpu;

    StringBuilder sample = new StringBuilder("sample ");
    sample.append(isStill && state == Thread.State.BLOCKED ? "blocked " : "- ");
    sample.append(cpu).append(' ');
    sample.append(Events.word(info == null ? null : info.getLockOwnerName()));
    sample.append(' ').append(kept);
    frames.write(Events.prefix(at, thread), sample, stack, stack.length - kept);
    if (thread == Application.leadingThread()) {
      boolean waits = isStill && !stack[0].getMethodName().startsWith("sleep");
      bystanders.follow(thread, at, waits && kept == stack.length && kept == last.length);
    }
  }
}
