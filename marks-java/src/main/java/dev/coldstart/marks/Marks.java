package dev.coldstart.marks;

import java.util.List;
import java.util.function.Supplier;

/**
 * Marks and spans for a program's start-up, timed from the start of the process.
 *
 * <pre>{@code
 * Marks.mark("main");
 * Config config = Marks.inSpan("config read", Config::read);
 * Marks.ready("first frame");
 * }</pre>
 *
 * <p>They are always recorded, and reported at level {@code TRACE} of the {@link System.Logger}
 * named {@code coldstart}. Where that is off, {@code -Dcoldstart.log=trace} prints to standard
 * error. The first row, {@code runtime starting}, lasts until the first call, so make one at the
 * top of {@code main}.
 *
 * <p>The first 256 marks and spans are kept, and later ones are only counted. Any thread may call
 * these methods, and none of them throws anything of its own.
 */
public final class Marks {
  private static final Session SESSION = new Session();

  static {
    // Not in the constructor, because a logger may call this class.
    SESSION.announce();
  }

  private Marks() {}

  /** Records an instant. */
  public static void mark(String name) {
    int slot = SESSION.recorder.claim();
    if (slot != Recorder.DROPPED) {
      SESSION.mark(slot, name);
    }
  }

  /** Records an instant. The name is not made for a mark that is dropped. */
  public static void mark(Supplier<String> name) {
    int slot = SESSION.recorder.claim();
    if (slot != Recorder.DROPPED) {
      SESSION.mark(slot, nameFrom(name));
    }
  }

  /** Begins a span, which ends when it is closed. Spans nest. */
  public static Span span(String name) {
    int slot = SESSION.recorder.claim();
    return slot == Recorder.DROPPED ? Span.DROPPED : SESSION.begin(slot, name);
  }

  /** Begins a span. The name is not made for a span that is dropped. */
  public static Span span(Supplier<String> name) {
    int slot = SESSION.recorder.claim();
    return slot == Recorder.DROPPED ? Span.DROPPED : SESSION.begin(slot, nameFrom(name));
  }

  /** Does the work inside a span, and returns its result. */
  @SuppressWarnings("try")
  public static <T> T inSpan(String name, Supplier<T> work) {
    try (Span span = span(name)) {
      return work.get();
    }
  }

  /** Does the work inside a span. */
  @SuppressWarnings("try")
  public static void inSpan(String name, Runnable work) {
    try (Span span = span(name)) {
      work.run();
    }
  }

  /** Says that the start-up is over, and logs the timeline. A later call is an ordinary mark. */
  public static void ready(String name) {
    if (SESSION.recorder.claimReady()) {
      SESSION.ready(name);
    } else {
      mark(name);
    }
  }

  /** All that is recorded so far, whatever the log level. A span is in it once it has ended. */
  public static Timeline timeline() {
    return SESSION.timeline();
  }

  /** Logs the names of the modules that the JVM resolved, and returns them. */
  public static List<String> logModules() {
    return SESSION.logModules();
  }

  private static String nameFrom(Supplier<String> name) {
    try {
      return name.get();
    } catch (RuntimeException e) {
      return "(" + e.getClass().getName() + ")";
    }
  }
}
