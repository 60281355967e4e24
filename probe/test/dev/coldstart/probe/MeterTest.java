package dev.coldstart.probe;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

class MeterTest {
  private static final int MEGABYTE = 1_000_000;

  private static volatile Object kept;

  @BeforeAll
  static void load() throws Exception {
    Written.eventsBy(Counters::load);
  }

  private static long megabytes(String event, int field) {
    return Math.round(Long.parseLong(event.split(" ")[field]) / (double) MEGABYTE);
  }

  private static void reading(int probesMegabytes) {
    Meter meter = Meter.enter();
    meter.write(null);
    kept = new byte[probesMegabytes * MEGABYTE];
    meter.leave();
  }

  @Test
  void aThreadsAllocationIsWithoutTheProbes() throws Exception {
    List<String> gauges =
        Written.eventsBy(
            () -> {
              reading(50);
              kept = new byte[20 * MEGABYTE];
              reading(0);
            });
    assertEquals(20, megabytes(gauges.get(1), 3) - megabytes(gauges.get(0), 3), 1);
  }

  @Test
  void theTotalHasThreadsThatEndedButNotThoseOfTheProbe() throws Exception {
    Thread own = new Thread(() -> kept = new byte[30 * MEGABYTE]);
    Thread probes =
        new ProbeThread("test") {
          @Override
          void work() {
            kept = new byte[70 * MEGABYTE];
          }
        };
    String before = Written.eventsBy(Meter::writeTotals).get(0);
    for (Thread thread : List.of(own, probes)) {
      thread.start();
      thread.join();
    }
    String after = Written.eventsBy(Meter::writeTotals).get(0);
    assertEquals(30, megabytes(after, 2) - megabytes(before, 2), 5);
  }

  @Test
  void aThreadsWaitIsInItsGauge() throws Exception {
    List<String> gauges =
        Written.eventsBy(
            () -> {
              reading(0);
              Thread.sleep(200);
              reading(0);
            });
    assertTrue(megabytes(gauges.get(1), 7) - megabytes(gauges.get(0), 7) >= 190, gauges::toString);
  }

  @Test
  void stealIsTheLargestRiseOfOneProcessor() {
    String stat =
        "cpu  1 1 1 1 1 1 1 999 0 0\n"
            + "cpu0 1 1 1 1 1 1 1 %d 0 0\n"
            + "cpu1 1 1 1 1 1 1 1 %d 0 0\n"
            + "intr 5\n";
    Steal steal = new Steal();
    long first = steal.add(stat.formatted(100, 200));
    assertEquals(70_000_000, steal.add(stat.formatted(103, 207)) - first);
    assertEquals(90_000_000, steal.add(stat.formatted(105, 207)) - first);
  }

  @Test
  void aConcurrentCycleIsNoPause() {
    List.of("ZGC Major Cycles", "Shenandoah Cycles", "ZGC", "ConcurrentMarkSweep")
        .forEach(name -> assertFalse(Counters.timesPauses(name), name));
    List.of("ZGC Major Pauses", "G1 Concurrent GC", "Copy")
        .forEach(name -> assertTrue(Counters.timesPauses(name), name));
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aCounterOfTheJvmsFileIsFoundByItsWholeName() {
    long pid = ProcessHandle.current().pid();
    assertEquals(1_000_000_000L, PerfCounter.named("sun.os.hrt.frequency", pid).value());
    assertNull(PerfCounter.named("sun.os.hrt.freq", pid));
    assertNull(PerfCounter.named("sun.os.hrt.frequency", 0));
  }
}
