package dev.coldstart.probe;

import java.io.File;

/**
 * Says where the start-up thread stands, with no port and no JDK tool. coldstart asks for that by
 * creating a file, before it stops a start that hangs. A JVM that anyone else stops says it from a
 * shutdown hook.
 */
final class LastWords extends ProbeThread {
  private static final long POLL_MILLIS = 100;

  /** Null in the shutdown hook. */
  private final File request;

  private LastWords(File request) {
    super("last-words");
    this.request = request;
  }

  static void install() {
    Runtime.getRuntime().addShutdownHook(new LastWords(null));
    String request = System.getenv("COLDSTART_STACK_REQUEST");
    if (request != null) {
      new LastWords(new File(request)).start();
    }
  }

  @Override
  void work() throws InterruptedException {
    while (request != null && Application.isStarting() && !request.exists()) {
      sleep(POLL_MILLIS);
    }
    write();
  }

  private static synchronized void write() throws InterruptedException {
    Application.settle();
    if (Application.isStarting()) {
      Sampler.end();
      if (!Application.hasBegun()) {
        // The rest of this loads classes, and the program's own hooks are running beside it.
        Totals.writeLast();
      }
      Thread startUp = Sampler.startUpThread();
      String stack = Stacks.of(startUp.getStackTrace());
      Events.write(System.nanoTime(), "stack " + Events.code(stack));
      try {
        Waits.write(startUp);
      } catch (LinkageError | UnsupportedOperationException e) {
        // The runtime has no management module, and the stack says most of it.
      }
      Application.stopped();
    }
  }
}
