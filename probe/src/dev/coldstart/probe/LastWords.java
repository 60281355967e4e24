package dev.coldstart.probe;

/**
 * A shutdown hook that says where the start-up thread stood. coldstart ends a hung start with TERM,
 * so this yields the stack with no port, no polling thread and no JDK tool.
 */
final class LastWords extends Thread {
  LastWords() {
    super("coldstart-last-words");
  }

  @Override
  public void run() {
    try {
      if (Application.isStarting()) {
        String stack = Stacks.of(Application.leadingThread().getStackTrace());
        Events.write(System.nanoTime(), "stack " + Events.code(stack));
        try {
          Waits.write(Application.leadingThread());
        } catch (LinkageError | UnsupportedOperationException e) {
          // The runtime has no management module, and the stack says most of it.
        }
        Application.stopped();
      }
    } catch (Throwable e) {
      Application.report(e);
    }
  }
}
