package dev.coldstart.probe;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Tells what a request sets off. It watches for as long as a file of coldstart's exists, and writes
 * its event lines into that. Which thread answers is decided outside the measured process.
 */
final class RequestWatch extends ProbeThread {
  private static final long POLL_MILLIS = 100;
  private static final long INTERVAL_MILLIS = 10;

  /** Null unless it is watching. */
  private static volatile OutputStream out;

  private static volatile RequestWatch instance;

  private final File file;
  private final Map<Thread, Seen> threads = new HashMap<>();

  private static final class Seen {
    long cpu;
    StackTraceElement[] stack;

    /** Where it stood before the request. Null for a thread that is new. */
    StackTraceElement[] idle;
  }

  private RequestWatch(File file) {
    super("request-watch");
    this.file = file;
  }

  static void startIfWanted() {
    String path = System.getenv("COLDSTART_REQUEST_FILE");
    if (path != null) {
      instance = new RequestWatch(new File(path));
      instance.start();
    }
  }

  static boolean isWatching() {
    return out != null;
  }

  static void write(String event) {
    if (isWatching()) {
      append(prefix() + event + "\n");
    }
  }

  private static String prefix() {
    return Events.prefix(System.nanoTime(), instance);
  }

  private static synchronized void append(String lines) {
    try {
      if (out != null) {
        out.write(lines.getBytes(StandardCharsets.UTF_8));
      }
    } catch (IOException e) {
      out = null;
    }
  }

  @Override
  void work() throws InterruptedException {
    while (file.getParentFile().exists()) {
      if (file.exists()) {
        try (OutputStream stream = new FileOutputStream(file, true)) {
          watch(stream);
        } catch (IOException e) {
          return;
        } finally {
          out = null;
        }
      }
      sleep(POLL_MILLIS);
    }
  }

  private void watch(OutputStream stream) throws InterruptedException {
    Counters.load();
    threads.clear();
    for (Thread thread : look()) {
      Seen seen = threads.get(thread);
      seen.idle = seen.stack;
    }
    FrameIds frames = new FrameIds();
    long classes = Counters.classesLoaded();
    out = stream;
    write(Sampler.isOn() ? "fact why.intervalNs " + INTERVAL_MILLIS * 1_000_000L : "lead");
    while (file.exists()) {
      sleep(INTERVAL_MILLIS);
      String prefix = prefix();
      StringBuilder lines = new StringBuilder();
      for (Thread thread : look()) {
        StackTraceElement[] stack = threads.get(thread).stack;
        // Names need not differ.
        String event = "beside " + thread.getId();
        lines.append(frames.lines(prefix, event, stack, stack.length));
      }
      append(lines.toString());
    }
    if (classes != Counters.UNKNOWN) {
      write("fact work.loaded " + (Counters.classesLoaded() - classes));
    }
    write("done");
  }

  /** The threads that are not where they were. One that has not run is not asked again. */
  private List<Thread> look() {
    List<Thread> moved = new ArrayList<>();
    for (Thread thread : Sampler.isOn() ? all() : new Thread[0]) {
      if (thread instanceof ProbeThread) {
        continue;
      }
      Seen seen = threads.get(thread);
      if (seen == null) {
        seen = new Seen();
        threads.put(thread, seen);
      }
      long cpu = Counters.cpuOf(thread);
      if (seen.stack == null || cpu == Counters.UNKNOWN || cpu != seen.cpu) {
        seen.cpu = cpu;
        seen.stack = thread.getStackTrace();
      }
      if (seen.stack.length > 0 && !Arrays.equals(seen.stack, seen.idle)) {
        moved.add(thread);
      }
    }
    return moved;
  }

  private static Thread[] all() {
    ThreadGroup root = rootGroup();
    Thread[] all = new Thread[root.activeCount() * 2];
    return Arrays.copyOf(all, root.enumerate(all));
  }
}
