package dev.coldstart.probe;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.Locale;

/** Who waits for whom in a start that hangs. */
final class Waits {
  private Waits() {}

  /**
   * The start-up thread, the threads of a deadlock, and those that need a lock of the start-up
   * thread's. The last are a deadlock too if it waits for their result, and the JVM cannot see
   * that.
   */
  static void write(Thread startUp) throws InterruptedException {
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    long[] deadlocked = threads.findDeadlockedThreads();
    for (ThreadInfo info : threads.getThreadInfo(threads.getAllThreadIds())) {
      if (info == null || info.getLockInfo() == null || waitsForTheProbe(info)) {
        continue;
      }
      boolean isDeadlocked = false;
      for (long id : deadlocked == null ? new long[0] : deadlocked) {
        isDeadlocked |= id == info.getThreadId();
      }
      boolean isStartUp = info.getThreadId() == startUp.getId();
      boolean isHeldUp = info.getLockOwnerId() == startUp.getId() && !isShuttingDown(info);
      if (isDeadlocked || isStartUp || isHeldUp) {
        String role = isDeadlocked ? "deadlocked" : isStartUp ? "start-up" : "held-up";
        String lock = info.getLockInfo().getClassName();
        Events.waits(role, info.getThreadName(), lock, info.getLockOwnerName());
      }
    }
    Initializers.write(threads, startUp);
  }

  /** As a thread does that has called {@code System.exit}. */
  private static boolean waitsForTheProbe(ThreadInfo info) {
    return info.getLockInfo().getClassName().equals(LastWords.class.getName());
  }

  /** A hook waits only because the start is being ended. Its name is all that tells it. */
  private static boolean isShuttingDown(ThreadInfo info) {
    return info.getThreadName().toLowerCase(Locale.ROOT).contains("shutdown");
  }
}
