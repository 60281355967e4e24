package dev.coldstart.probe;

import java.util.HashMap;
import java.util.Map;

/**
 * The thread that carries a start on after {@code main} has returned. It is one of those that keep
 * the JVM alive, and stays the same until it ends, falls idle, or rests while another computes.
 */
final class Successor {
  /** A thread computes if it has had a processor for this part of the time. A heartbeat has not. */
  private static final int BUSY = 10;

  private Map<Thread, Long> cpu = new HashMap<>();
  private long lookedAt = System.nanoTime();
  private Thread current;

  /** {@code last} is the current one's latest stack. Null while all are idle. */
  Thread next(StackTraceElement[] last) {
    long now = System.nanoTime();
    long busy = Math.max(1, (now - lookedAt) / BUSY);
    lookedAt = now;
    Map<Thread, Long> used = used();
    long most = 0;
    for (long nanos : used.values()) {
      most = Math.max(most, nanos);
    }
    boolean goesOn = used.containsKey(current) && !Bystanders.isIdle(last);
    boolean stays =
        goesOn ? most < busy || used.get(current) >= busy : current == null && most == 0;
    if (!stays) {
      current = likeliest(used, busy);
    }
    return current;
  }

  /** The CPU time of each since the last look. Where that is not known, each may have run. */
  private Map<Thread, Long> used() {
    Map<Thread, Long> before = cpu;
    Map<Thread, Long> used = new HashMap<>();
    cpu = new HashMap<>();
    for (Thread thread : ProbeThread.ofProgram()) {
      // The launcher's own thread only waits for the others, and has the CPU time of main.
      if (!thread.isDaemon() && !thread.getName().equals("DestroyJavaVM")) {
        long nanos = Counters.cpuOf(thread);
        cpu.put(thread, nanos);
        used.put(thread, nanos == Counters.UNKNOWN ? 1 : nanos - before.getOrDefault(thread, 0L));
      }
    }
    return used;
  }

  /** One that computes, or else sleeps or reads, or else waits for another thread. */
  private static Thread likeliest(Map<Thread, Long> used, long busy) {
    Thread best = null;
    int bestRank = -1;
    for (Map.Entry<Thread, StackTraceElement[]> each : Thread.getAllStackTraces().entrySet()) {
      Long nanos = used.get(each.getKey());
      StackTraceElement[] stack = each.getValue();
      if (nanos == null || stack.length == 0 || Bystanders.isIdle(stack)) {
        continue;
      }
      String call = stack[0].getMethodName();
      int rank = call.equals("park") || call.startsWith("wait") ? 0 : nanos >= busy ? 2 : 1;
      if (rank > bestRank || rank == bestRank && nanos > used.get(best)) {
        best = each.getKey();
        bestRank = rank;
      }
    }
    return best;
  }
}
