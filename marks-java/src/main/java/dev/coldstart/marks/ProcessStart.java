package dev.coldstart.marks;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.OptionalLong;

/** This process's id, and its start on the clock of {@link System#nanoTime}. */
final class ProcessStart {
  /** Linux reports process times in hundredths of a second, whatever the kernel's own tick. */
  private static final long TICK = 10_000_000;

  final long pid;
  final OptionalLong nanos;

  private ProcessStart(long pid, long parent, OptionalLong fromSystem, long latest) {
    OptionalLong fromLauncher = launch(parent);
    OptionalLong start = fromLauncher.isPresent() ? fromLauncher : fromSystem;
    this.pid = pid;
    this.nanos = start.isPresent() ? OptionalLong.of(Math.min(start.getAsLong(), latest)) : start;
  }

  /** On Linux, ProcessHandle adds the start to a boot time in whole seconds, so /proc is asked. */
  static ProcessStart find(long firstCall) {
    try {
      return fromProc(firstCall);
    } catch (IOException | RuntimeException notLinux) {
      return fromHandle(firstCall);
    }
  }

  /** The fields are those of proc(5). Ticks are on the boot clock, which runs during a suspend. */
  private static ProcessStart fromProc(long firstCall) throws IOException {
    String stat = read("/proc/self/stat");
    String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ");
    String[] uptime = read("/proc/uptime").split(" ");
    long suspended = Long.parseLong(uptime[0].replace(".", "")) * TICK - System.nanoTime();
    long start = Long.parseLong(fields[19]) * TICK - (suspended > TICK ? suspended : 0);
    long pid = Long.parseLong(stat.substring(0, stat.indexOf(' ')));
    return new ProcessStart(pid, Long.parseLong(fields[1]), OptionalLong.of(start), firstCall);
  }

  private static ProcessStart fromHandle(long firstCall) {
    try {
      ProcessHandle self = ProcessHandle.current();
      Instant start = self.info().startInstant().orElseThrow();
      long nanos = System.nanoTime() - Duration.between(start, Instant.now()).toNanos();
      long parent = self.parent().isPresent() ? self.parent().get().pid() : 0;
      return new ProcessStart(self.pid(), parent, OptionalLong.of(nanos), firstCall);
    } catch (RuntimeException e) {
      return new ProcessStart(0, 0, OptionalLong.empty(), firstCall);
    }
  }

  /**
   * {@code COLDSTART_LAUNCH} is {@code PID:NANOS}, the launcher's id and the instant at which it
   * spawned its child. That child's own children inherit the variable, and it is not their start.
   */
  private static OptionalLong launch(long parent) {
    String launch = System.getenv("COLDSTART_LAUNCH");
    String prefix = parent + ":";
    try {
      return launch != null && launch.startsWith(prefix)
          ? OptionalLong.of(Long.parseLong(launch.substring(prefix.length())))
          : OptionalLong.empty();
    } catch (NumberFormatException e) {
      return OptionalLong.empty();
    }
  }

  private static String read(String path) throws IOException {
    try (InputStream in = new FileInputStream(path)) {
      return new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
    }
  }
}
