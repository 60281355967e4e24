package dev.coldstart.probe;

import java.lang.management.LockInfo;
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

  /**
   * A start without Spring may be short, and has only samples to be told by. So the first come this
   * often, and then after this part of the time so far, until that is the interval.
   */
  private static final long FIRST_INTERVAL = 10 * MILLISECOND;

  private static final int GROWTH = 4;

  /** A JVM that nobody will stop, and that has not called Spring by then, is left alone. */
  static final long PATIENCE = 30_000 * MILLISECOND;

  /** A JVM that is not Spring never says that it is ready. */
  private static final int MOST_ROUNDS = 60_000;

  private static final Map<Thread, Watched> WATCHED = new ConcurrentHashMap<>();
  private static volatile boolean isOn;
  private static volatile boolean isLight;
  private static volatile boolean hasSteps;
  private static volatile boolean hasEnded;
  private static volatile long from;

  /** The thread that is sampled in place of a {@code main} that has returned. */
  private static volatile Thread standIn;

  private final long interval;
  private final FrameIds frames = new FrameIds();
  private final Bystanders bystanders = new Bystanders(frames);
  private Successor successor;

  /** A thread that is sampled. */
  static final class Watched {
    volatile int openSteps;
    StackTraceElement[] last = {};
    long cpu = Counters.UNKNOWN;
    boolean polls;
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
    // Later the class path may be locked for long, as it is while a signed jar is verified.
    for (Class<?> needed : new Class<?>[] {Counters.class, Stacks.class, Successor.class}) {
      needed.getName();
    }
    isOn = true;
    from = System.nanoTime();
    WATCHED.put(Thread.currentThread(), new Watched());
    Events.fact("why.intervalNs", interval);
    Events.fact("why.from", from);
    new Sampler(interval).start();
    if (isLight) {
      // The counters would move some of Spring's work off its thread.
      Events.fact("why.light", true);
      return;
    }
    new ProbeThread("counters") {
      @Override
      void work() {
        Throttling.begin();
        Counters.loadTotals();
      }
    }.start();
  }

  static void expectSteps() {
    hasSteps = true;
  }

  /** What follows is how the JVM goes down, for which no sample stands. */
  static void end() {
    if (isOn && !hasEnded) {
      hasEnded = true;
      Events.fact("why.until", System.nanoTime());
    }
  }

  static Thread startUpThread() {
    Thread other = standIn;
    return other == null || Application.hasBegun() ? Application.leadingThread() : other;
  }

  static void writeTotals() {
    if (!isLight) {
      Counters.load();
    }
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
  static boolean needsLibraries(boolean isUntimed) {
    return isOn && (isUntimed || !isLight || System.nanoTime() - from > 1000 * MILLISECOND);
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
      long pause = isLight && !hasSteps ? pauseAfter(now - from) : interval;
      due += pause * Math.max(1, (now - due) / pause + 1);
      for (; now < due; now = System.nanoTime()) {
        Thread.interrupted();
        LockSupport.parkNanos(due - now);
      }
    }
  }

  long pauseAfter(long elapsed) {
    return Math.min(interval, Math.max(FIRST_INTERVAL, elapsed / GROWTH));
  }

  private static boolean isWanted() {
    boolean isUnasked = isLight && Events.isAlone() && !Application.hasBegun();
    return Application.isStarting()
        && !hasEnded
        && !(isUnasked && System.nanoTime() - from > PATIENCE);
  }

  private void sampleAll() {
    for (Map.Entry<Thread, Watched> entry : WATCHED.entrySet()) {
      Thread thread = entry.getKey();
      boolean leads = thread == Application.leadingThread();
      if (leads && !thread.isAlive() && !Application.hasBegun()) {
        successor = successor == null ? new Successor() : successor;
        standIn = successor.next(entry.getValue().last);
        if (standIn != null) {
          sample(standIn, thread, entry.getValue());
        }
      } else if (leads || entry.getValue().openSteps > 0) {
        sample(thread, thread, entry.getValue());
      }
    }
  }

  /**
   * Asking for a stack stops the thread, and before JDK 19 all others too, so one that has not run
   * is not asked again. Two samples in a row share most frames, and a line has only the new ones.
   * The line is written as one of {@code owner}'s.
   */
  void sample(Thread thread, Thread owner, Watched watched) {
    Thread.State state = thread.getState();
    long cpu = Counters.cpuOf(thread);
    StackTraceElement[] last = watched.last;
    boolean isTimed = cpu != Counters.UNKNOWN && watched.cpu != Counters.UNKNOWN;
    boolean hasRun = !isTimed || cpu != watched.cpu;
    long before = System.nanoTime();
    StackTraceElement[] stack = hasRun ? thread.getStackTrace() : last;
    long at = before + (System.nanoTime() - before) / 2;
    if (stack.length == 0 || hasEnded || !Application.isStarting()) {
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
    sample.append(Events.word(info == null ? null : holder(info, stack)));
    sample.append(' ').append(kept);
    frames.write(Events.prefix(at, owner), sample, stack, stack.length - kept);
    if (owner == Application.leadingThread()) {
      // One that wakes and sleeps again in the same place is polling, maybe for another thread.
      boolean staysPut = isStill && kept == stack.length && kept == last.length;
      watched.polls = staysPut && (watched.polls || hasRun && isTimed);
      boolean sleeps = stack[0].getMethodName().startsWith("sleep");
      bystanders.follow(thread, at, sleeps ? watched.polls : staysPut);
    }
  }

  /** The thread that has the lock, or that is being joined: a join waits on the thread's object. */
  private static String holder(ThreadInfo info, StackTraceElement[] stack) {
    LockInfo lock = info.getLockInfo();
    if (lock != null && info.getLockOwnerName() == null && isJoining(stack)) {
      for (Thread thread : ProbeThread.ofProgram()) {
        if (System.identityHashCode(thread) == lock.getIdentityHashCode()) {
          return thread.getName();
        }
      }
    }
    return info.getLockOwnerName();
  }

  private static boolean isJoining(StackTraceElement[] stack) {
    for (StackTraceElement frame : stack) {
      if (!frame.getClassName().equals("java.lang.Object")) {
        return frame.getClassName().equals("java.lang.Thread")
            && frame.getMethodName().equals("join");
      }
    }
    return false;
  }
}
