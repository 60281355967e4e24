package dev.coldstart.probe;

import com.sun.management.ThreadMXBean;
import java.lang.reflect.Method;

/** The bytes that all threads have allocated, ended ones too. */
final class Allocation {
  private static final boolean IS_JDK_8 =
      "1.8".equals(System.getProperty("java.specification.version"));

  /** JDK 21 added it, and updates of 8, 11 and 17 have it too. Null where it is of no use. */
  private static final Method TOTAL = total();

  private static EndedThreads ended;

  private Allocation() {}

  private static Method total() {
    try {
      // OpenJ9 leaves out the threads that have ended.
      return System.getProperty("java.vm.name", "").contains("OpenJ9")
          ? null
          : ThreadMXBean.class.getMethod("getTotalThreadAllocatedBytes");
    } catch (NoSuchMethodException e) {
      return null;
    }
  }

  static synchronized long ofAll(ThreadMXBean threads) {
    try {
      if (TOTAL == null) {
        return Counters.UNKNOWN;
      } else if (!IS_JDK_8) {
        return (Long) TOTAL.invoke(threads);
      }
      ended = ended == null ? new EndedThreads(threads, TOTAL) : ended;
      return ended.allocatedByAll();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return Counters.UNKNOWN;
    } catch (ReflectiveOperationException | RuntimeException e) {
      return Counters.UNKNOWN;
    }
  }
}
