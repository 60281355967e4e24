package dev.coldstart.marks;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;

/** Appends coldstart's event lines to a file, for as long as that works. */
final class Events {
  private final ThreadLocal<Boolean> introduced = new ThreadLocal<>();
  private final long pid;

  /** A stream and not a channel, which an interrupt of the program's thread would close. */
  private volatile OutputStream file;

  /** Only a regular file will do: a pipe or a device could hold the program up. */
  Events(String path, long pid) {
    this.pid = pid;
    try {
      if (path != null && (new File(path).isFile() || !new File(path).exists())) {
        file = new FileOutputStream(path, true);
      }
    } catch (IOException | SecurityException e) {
      // Then nobody listens.
    }
  }

  boolean isOpen() {
    return file != null;
  }

  void writeNamed(long nanos, String verb, String name) {
    if (isOpen()) {
      String text = name.isBlank() ? "(no name)" : name;
      write(
          nanos, verb + " " + text.replace("\\", "\\\\").replace("\n", "\\n").replace("\r", "\\r"));
    }
  }

  void write(long nanos, String event) {
    OutputStream out = file;
    if (out == null) {
      return;
    }
    Thread thread = Thread.currentThread();
    String line = "@coldstart/1 " + nanos + " " + pid + " " + thread.getId() + " " + event + "\n";
    try {
      out.write(line.getBytes(StandardCharsets.UTF_8));
    } catch (IOException e) {
      file = null;
      // coldstart watches the output for these words: without them this would look like a hang.
      System.err.println("coldstart: cannot write events: " + e.getMessage());
    }
    if (introduced.get() == null) {
      introduced.set(true);
      writeNamed(nanos, "thread", thread.getName());
    }
  }

  /** What comes after the start-up is of no use to coldstart. */
  void finish(long nanos) {
    write(nanos, "done");
    file = null;
  }
}
