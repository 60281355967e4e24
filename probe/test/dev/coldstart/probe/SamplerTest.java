package dev.coldstart.probe;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SamplerTest {
  private final Sampler sampler = new Sampler(1);

  /** A thread that never runs, and stands wherever it is told to. */
  private final class Scripted extends Thread {
    private final Sampler.Watched watched = new Sampler.Watched();
    private StackTraceElement[] stack;
    private State state = State.RUNNABLE;

    /** The methods are given from the outermost inwards, as in a sample's line. */
    List<String> sampledIn(String... methods) throws Exception {
      stack = new StackTraceElement[methods.length];
      Arrays.setAll(stack, i -> new StackTraceElement("A", methods[methods.length - 1 - i], "", 0));
      return Written.eventsBy(() -> sampler.sample(this, watched));
    }

    @Override
    public StackTraceElement[] getStackTrace() {
      return stack;
    }

    @Override
    public State getState() {
      return state;
    }
  }

  private final Scripted thread = new Scripted();

  @Test
  void theFirstSampleNamesEachFrameBeforeItUsesIt() throws Exception {
    assertEquals(
        List.of("frame 0 A.main", "frame 1 A.load", "sample - -1 - 0 0 1"),
        thread.sampledIn("main", "load"));
  }

  @Test
  void aLaterSampleHasOnlyTheFramesThatChanged() throws Exception {
    thread.sampledIn("main", "load");
    assertEquals(List.of("sample - -1 - 2"), thread.sampledIn("main", "load"));
    assertEquals(
        List.of("frame 2 A.read", "sample - -1 - 2 2"), thread.sampledIn("main", "load", "read"));
    assertEquals(List.of("sample - -1 - 1"), thread.sampledIn("main"));
  }

  @Test
  void nothingIsKeptInsideAFrameThatChanged() throws Exception {
    thread.sampledIn("main", "load", "read");
    assertEquals(
        List.of("frame 3 A.save", "sample - -1 - 1 3 2"), thread.sampledIn("main", "save", "read"));
  }

  @Test
  void threadsShareTheirFramesAndNotTheirLastStack() throws Exception {
    thread.sampledIn("main", "load");
    assertEquals(List.of("sample - -1 - 0 0 1"), new Scripted().sampledIn("main", "load"));
  }

  @Test
  void anEmptyStackIsNoSample() throws Exception {
    thread.sampledIn("main");
    assertEquals(List.of(), thread.sampledIn());
    assertEquals(List.of("sample - -1 - 1"), thread.sampledIn("main"));
  }

  @Test
  void onlyAWaitForAMonitorIsBlocked() throws Exception {
    thread.sampledIn("main");
    thread.state = Thread.State.BLOCKED;
    assertEquals(List.of("sample blocked -1 - 1"), thread.sampledIn("main"));
    thread.state = Thread.State.WAITING;
    assertEquals(List.of("sample - -1 - 1"), thread.sampledIn("main"));
  }

  @Test
  void theOthersAreSampledDuringAWaitAndOnceAfterIt() throws Exception {
    Bystanders bystanders = new Bystanders(new FrameIds());
    String own = "beside " + Events.word(Thread.currentThread().getName()) + " ";
    StringBuilder looks = new StringBuilder();
    long at = 0;
    for (char sample : "-ww--w".toCharArray()) {
      long now = at += 50_000_000;
      List<String> events = Written.eventsBy(() -> bystanders.follow(thread, now, sample == 'w'));
      looks.append(events.stream().filter(event -> event.startsWith(own)).count());
    }
    assertEquals("011101", looks.toString());
  }

  @ParameterizedTest
  @CsvSource({"30ms, 30", "' 1.5s ', 1500", "0ms, 1", "-5ms, 1", "5, 20", "soon, 20", ", 20"})
  void anIntervalIsAtLeastAMillisecondAndTwentyWhereItCannotBeRead(String text, long millis) {
    assertEquals(millis * 1_000_000, Sampler.parse(text));
  }
}
