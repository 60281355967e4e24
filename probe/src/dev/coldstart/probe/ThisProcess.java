package dev.coldstart.probe;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;

/** What the operating system knows of this JVM. Times are on the clock of System.nanoTime. */
final class ThisProcess {
  private static final long MILLISECOND = 1_000_000L;

  /** Linux reports process times in hundredths of a second, whatever the kernel's own tick. */
  static final long TICK = 10 * MILLISECOND;

  // Fields of /proc/self/stat, counted from the one after the command's name; see proc(5).
  private static final int USER_TICKS = 11;
  private static final int SYSTEM_TICKS = 12;
  private static final int START_TICKS = 19;

  final long pid;
  final long startNanos;

  private ThisProcess(long pid, long startNanos) {
    this.pid = pid;
    this.startNanos = startNanos;
  }

  /** Prefers /proc, because the management classes take tens of milliseconds to load. */
  static ThisProcess identify() throws ReflectiveOperationException {
    try {
      String stat = read("/proc/self/stat");
      long pid = Long.parseLong(stat.substring(0, stat.indexOf(' ')));
      return new ThisProcess(pid, onMonotonicClock(field(stat, START_TICKS) * TICK));
    } catch (IOException | RuntimeException e) {
      return new ThisProcess(pidWithoutProc(), jvmStart());
    }
  }

  /** The runtime bean's name has it too, but looks the host up, which can take 5 s on a Mac. */
  static long pidWithoutProc() throws ReflectiveOperationException {
    Class<?> handles;
    try {
      handles = Class.forName("java.lang.ProcessHandle");
    } catch (ClassNotFoundException java8) {
      Object bean = ManagementFactory.getRuntimeMXBean();
      Field field = bean.getClass().getDeclaredField("jvm");
      field.setAccessible(true);
      Object jvm = field.get(bean);
      Method processId = jvm.getClass().getDeclaredMethod("getProcessId");
      processId.setAccessible(true);
      return (Integer) processId.invoke(jvm);
    }
    return (Long) handles.getMethod("pid").invoke(handles.getMethod("current").invoke(null));
  }

  /** The boot clock is ahead of the monotonic one by the time that the machine was suspended. */
  private static long onMonotonicClock(long sinceBoot) throws IOException {
    String uptime = read("/proc/uptime");
    long now = System.nanoTime();
    long ticks = Long.parseLong(uptime.substring(0, uptime.indexOf(' ')).replace(".", ""));
    long suspended = ticks * TICK - now;
    return Math.min(now, suspended > TICK ? sinceBoot - suspended : sinceBoot);
  }

  /** Later than the start of the process when a script replaced itself with the JVM. */
  static long jvmStart() {
    long uptime = ManagementFactory.getRuntimeMXBean().getUptime();
    return System.nanoTime() - uptime * MILLISECOND;
  }

  /**
   * The launcher makes a new thread for {@code main}, so that thread's start is the JVM's. It is
   * known at once, and a JVM that gets KILL never tells the other.
   */
  static void writeLaunch() {
    try {
      long ticks = field(read("/proc/thread-self/stat"), START_TICKS);
      Events.fact("probe.threadAt", onMonotonicClock(ticks * TICK));
    } catch (IOException | RuntimeException e) {
      // Then only a JVM that has told its facts can be told from its script.
    }
  }

  /** Reports CPU time and peak memory so far, where there is a /proc to ask. */
  static void writeUsage() {
    try {
      String stat = read("/proc/self/stat");
      String status = read("/proc/self/status");
      int peak = status.indexOf("VmHWM:") + "VmHWM:".length();
      long kibibytes = Long.parseLong(status.substring(peak, status.indexOf("kB", peak)).trim());
      Events.fact("cpuNs", (field(stat, USER_TICKS) + field(stat, SYSTEM_TICKS)) * TICK);
      Events.fact("peakBytes", kibibytes * 1024);
    } catch (IOException | RuntimeException e) {
      // The report leaves both figures out.
    }
  }

  private static long field(String stat, int index) {
    return Long.parseLong(stat.substring(stat.lastIndexOf(')') + 2).split(" ")[index]);
  }

  static String read(String path) throws IOException {
    try (InputStream in = new FileInputStream(path)) {
      return new String(Streams.readAll(in), StandardCharsets.ISO_8859_1);
    }
  }
}
