package dev.coldstart.probe;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Semaphore;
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
      return Written.eventsBy(() -> sampler.sample(this, this, watched));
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
    Application.leadOn(thread);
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

  @Test
  void aJoinNamesTheThreadThatIsJoined() throws Exception {
    Written.eventsBy(Counters::loadTotals);
    Semaphore gate = new Semaphore(0);
    Thread joined = new Thread(gate::acquireUninterruptibly, "loader");
    Thread joining = new Thread(() -> assertDoesNotThrow(() -> joined.join()));
    joined.start();
    joining.start();
    while (joining.getState() != Thread.State.WAITING) {
      Thread.yield();
    }
    List<String> events =
        Written.eventsBy(() -> sampler.sample(joining, joining, new Sampler.Watched()));
    gate.release();
    assertEquals("loader", events.get(events.size() - 1).split(" ")[3]);
  }

  @ParameterizedTest
  @CsvSource({
    "sun.nio.ch.Net.accept java.net.ServerSocket.accept a.Server.run, false",
    "java.lang.Object.wait java.util.TimerThread.mainLoop a.Wrapper.run, false",
    "a.Task.run java.util.TimerThread.mainLoop, true",
    "sun.nio.ch.Net.poll a.Client.connect, true",
    "java.lang.Thread.sleep java.lang.Thread.run, false"
  })
  void aThreadThatWaitsForATaskOrAClientHasNoWork(String frames, boolean hasWork) {
    StackTraceElement[] stack =
        Arrays.stream(frames.split(" "))
            .map(frame -> frame.split("\\.(?=\\w+$)"))
            .map(parts -> new StackTraceElement(parts[0], parts[1], "", 0))
            .toArray(StackTraceElement[]::new);
    assertEquals(hasWork, Bystanders.hasWork(stack));
  }

  @ParameterizedTest
  @CsvSource({"0, 10", "100, 25", "5000, 50"})
  void theFirstSamplesComeMoreOften(long elapsed, long pause) {
    assertEquals(pause * 1_000_000, new Sampler(50_000_000).pauseAfter(elapsed * 1_000_000));
  }

  @ParameterizedTest
  @CsvSource({"30ms, 30", "' 1.5s ', 1500", "0ms, 1", "-5ms, 1", "5, 20", "soon, 20", ", 20"})
  void anIntervalIsAtLeastAMillisecondAndTwentyWhereItCannotBeRead(String text, long millis) {
    assertEquals(millis * 1_000_000, Sampler.parse(text));
  }
}
