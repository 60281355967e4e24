package dev.coldstart.probe;

import java.io.IOException;
import java.util.Arrays;

/**
 * The time that a hypervisor may have taken from one thread. Linux counts it only by processor, and
 * the thread may have been on any, so from each reading to the next the largest rise counts.
 */
final class Steal {
  /** In a processor's line of /proc/stat, which begins with its name; see proc_stat(5). */
  private static final int FIELD = 8;

  private static volatile long[] atLaunch = {};

  private long[] last = atLaunch;
  private long sum;

  static void begin() {
    try {
      atLaunch = ticksIn(ThisProcess.read("/proc/stat"));
    } catch (IOException | RuntimeException e) {
      // Then it is not known.
    }
  }

  long read() {
    try {
      return last.length == 0 ? Counters.UNKNOWN : add(ThisProcess.read("/proc/stat"));
    } catch (IOException | RuntimeException e) {
      return sum;
    }
  }

  /** Returns the sum so far. A processor that came or went shifts the lines. */
  long add(String stat) {
    long[] now = ticksIn(stat);
    long most = 0;
    for (int i = 0; i < now.length && now.length == last.length; i++) {
      most = Math.max(most, now[i] - last[i]);
    }
    last = now;
    sum += most * ThisProcess.TICK;
    return sum;
  }

  /** The first line is the sum of the others. */
  private static long[] ticksIn(String stat) {
    long[] ticks = {};
    int line = stat.indexOf('\n') + 1;
    while (stat.startsWith("cpu", line)) {
      int end = stat.indexOf('\n', line);
      ticks = Arrays.copyOf(ticks, ticks.length + 1);
      ticks[ticks.length - 1] = Long.parseLong(stat.substring(line, end).split(" ")[FIELD]);
      line = end + 1;
    }
    return ticks;
  }
}
