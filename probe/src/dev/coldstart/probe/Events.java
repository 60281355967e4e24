package dev.coldstart.probe;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;

/** Writes event lines, in the format of {@code docs/formats.md}: each line is one append. */
final class Events {
  /** An exception's message can hold a whole file. */
  private static final int LONGEST_TEXT = 8192;

  /** coldstart watches the output for these words: without them a fault would look like a hang. */
  private static final String CANNOT_WRITE = "coldstart: cannot write events: ";

  private static final ThreadLocal<Boolean> IS_NAMED = new ThreadLocal<>();

  /** A stream and not a channel, which an interrupt of the application's thread would close. */
  private static volatile OutputStream out;

  private static long pid;
  private static boolean isAlone;
  private static boolean isLog;

  private Events() {}

  /** Returns false where there is nowhere to write. */
  static boolean open(String path, long now) throws ReflectiveOperationException {
    if (path == null || path.isEmpty() || out != null) {
      return false;
    }
    // Not opened by name, which fails for a container's pipe under another user, and for a socket.
    isLog = path.equals("/dev/stderr") || path.equalsIgnoreCase("stderr");
    isAlone = isLog || System.getenv("COLDSTART_LAUNCH") == null;
    try {
      out = isLog ? new FileOutputStream(FileDescriptor.err) : new FileOutputStream(path, true);
    } catch (IOException e) {
      // Under coldstart the file is gone only because the run is over.
      if (isAlone) {
        System.err.println(
            CANNOT_WRITE + e.getMessage() + "; COLDSTART_EVENTS=/dev/stderr needs no file");
      }
      return false;
    }
    if (isAlone) {
      Secrets.switchOn();
    }
    ThisProcess process = ThisProcess.identify();
    pid = process.pid;
    append(prefix(now, Thread.currentThread()) + "process " + process.startNanos + "\n");
    return true;
  }

  /** Whether it was not coldstart that launched the program. */
  static boolean isAlone() {
    return isAlone;
  }

  /** Whether the lines go to standard error. */
  static boolean isLog() {
    return isLog;
  }

  static long pid() {
    return pid;
  }

  static void fact(String key, Object value) {
    if (value != null) {
      write(System.nanoTime(), "fact " + key + " " + text(value.toString()));
    }
  }

  static void waits(String role, String thread, String lock, String holder) {
    write(
        System.nanoTime(),
        "wait " + role + " " + word(thread) + " " + word(lock) + " " + word(holder));
  }

  static void write(long time, String event) {
    append(ownPrefix(time) + event + "\n");
  }

  /** The prefix of a line of the current thread's, whose name is written before its first. */
  static String ownPrefix(long time) {
    Thread thread = Thread.currentThread();
    String prefix = prefix(time, thread);
    if (IS_NAMED.get() == null) {
      IS_NAMED.set(true);
      append(prefix + "thread " + text(thread.getName()) + "\n");
    }
    return prefix;
  }

  /** All of a line that stands before its verb. */
  static String prefix(long time, Thread thread) {
    return "@coldstart/1 " + time + " " + pid + " " + thread.getId() + " ";
  }

  /** A line's last field, which may hold spaces. */
  static String text(String value) {
    return code(Secrets.mask(value));
  }

  /** The same for frames, which hold no secret, and for text that is masked already. */
  static String code(String value) {
    String text = value.length() > LONGEST_TEXT ? value.substring(0, LONGEST_TEXT) + "..." : value;
    if (text.indexOf('\\') < 0 && text.indexOf('\n') < 0 && text.indexOf('\r') < 0) {
      return text;
    }
    return text.replace("\\", "\\\\").replace("\n", "\\n").replace("\r", "\\r");
  }

  /** Any other field. */
  static String word(String value) {
    if (value == null || value.isEmpty()) {
      return "-";
    }
    String text = text(value);
    return text.indexOf(' ') < 0 ? text : text.replace(" ", "\\s");
  }

  static void append(String line) {
    OutputStream stream = out;
    if (stream == null) {
      return;
    }
    try {
      byte[] bytes = line.getBytes(StandardCharsets.UTF_8);
      // A pipe may split a long write, and another thread's line must not land inside it.
      synchronized (stream) {
        stream.write(bytes);
      }
    } catch (IOException e) {
      out = null;
      System.err.println(CANNOT_WRITE + e.getMessage());
    }
  }
}
