package dev.coldstart.probe;

import java.util.Map;

/**
 * Samples the other threads while the start-up thread waits for one of them, and once more when the
 * wait is over: a thread that is then still at the same work was not the one.
 */
final class Bystanders {
  private static final long SHORTEST_PAUSE = 40_000_000L;

  /** A main thread may wait for good, so the looks get rarer: by this part of the wait so far. */
  private static final int BACK_OFF = 16;

  /** Where a thread waits for a task or a client: the end of a class's name, and the method. */
  private static final String[][] IDLE = {
    {".ThreadPoolExecutor", "getTask"},
    {".ForkJoinPool", "awaitWork"},
    {".ReferenceQueue", "remove"},
    {".ServerSocket", "accept"},
    {".ServerSocketChannelImpl", "accept"},
    {".SelectorImpl", "lockAndDoSelect"},
    {".epoll.Native", "epollWait"},
    {".kqueue.Native", "keventWait"}
  };

  private final FrameIds frames;
  private boolean hasLooked;
  private long since;
  private long due;

  Bystanders(FrameIds frames) {
    this.frames = frames;
  }

  /** After each sample of the start-up thread, with whether it still waits where it last did. */
  void follow(Thread lead, long at, boolean waitsOn) {
    if (waitsOn && !hasLooked) {
      since = at;
      due = at;
    }
    if (waitsOn ? at - due >= 0 : hasLooked) {
      look(lead, at);
      due = at + Math.max(SHORTEST_PAUSE, (at - since) / BACK_OFF);
    }
    hasLooked = waitsOn;
  }

  private void look(Thread lead, long at) {
    for (Map.Entry<Thread, StackTraceElement[]> other : Thread.getAllStackTraces().entrySet()) {
      Thread thread = other.getKey();
      StackTraceElement[] stack = other.getValue();
      if (thread != lead && !(thread instanceof ProbeThread) && hasWork(stack)) {
        String event = "beside " + Events.word(thread.getName());
        long cpu = Counters.cpuOf(thread);
        event += cpu == Counters.UNKNOWN ? "" : " cpu=" + cpu;
        frames.write(Events.prefix(at, Application.leadingThread()), event, stack, stack.length);
      }
    }
  }

  /** Neither the JVM's own threads have, nor idle ones. */
  static boolean hasWork(StackTraceElement[] stack) {
    for (StackTraceElement frame : stack) {
      String name = frame.getClassName();
      if (!name.startsWith("java.") && !name.startsWith("jdk.") && !name.startsWith("sun.")) {
        return !isIdle(stack);
      }
    }
    return false;
  }

  static boolean isIdle(StackTraceElement[] stack) {
    String callee = "";
    for (StackTraceElement frame : stack) {
      String name = frame.getClassName();
      if (name.equals("java.util.TimerThread") && callee.equals("java.lang.Object")) {
        return true;
      }
      for (String[] idle : IDLE) {
        if (frame.getMethodName().equals(idle[1]) && name.endsWith(idle[0])) {
          return true;
        }
      }
      callee = name;
    }
    return false;
  }
}
