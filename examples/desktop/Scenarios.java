import dev.coldstart.marks.Marks;
import dev.coldstart.marks.Span;

/** Planted cases for coldstart's tests: those of {@code marks/examples/scenarios.rs}, in Java. */
public final class Scenarios {
  private Scenarios() {}

  public static void main(String[] args) throws InterruptedException {
    switch (args[0]) {
      case "late":
        pause(300);
        Marks.mark("first");
        break;
      case "flood":
        for (int i = 0; i < 1_000_000; i++) {
          int number = i;
          Marks.mark(() -> "mark " + number);
        }
        break;
      case "spans":
        spans();
        break;
      default:
        throw new IllegalArgumentException("there is no scenario " + args[0]);
    }
    Marks.ready("up");
    Marks.ready("second window");
    System.out.println(Marks.timeline());
  }

  private static void spans() throws InterruptedException {
    Span outer = Marks.span("outer");
    Marks.inSpan("two\nlines", () -> pause(200));
    Thread worker = new Thread(() -> Marks.inSpan("beside", () -> pause(100)), "worker");
    worker.start();
    worker.join();
    outer.close();
  }

  private static void pause(long millis) {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }
}
