package dev.coldstart.probe;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The event lines that some code writes. A JVM can open only one file for them. */
final class Written {
  private static final Path FILE = open();

  private Written() {}

  interface Work {
    void run() throws Exception;
  }

  private static Path open() {
    try {
      Path file = Files.createTempFile("coldstart", ".events");
      file.toFile().deleteOnExit();
      Events.open(file.toString(), 0);
      // A thread's first line comes with its name, which would land in whichever test is first.
      Events.write(0, "lead");
      return file;
    } catch (IOException | ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  static List<String> linesBy(Work work) throws Exception {
    int before = Files.readAllLines(FILE).size();
    work.run();
    return Files.readAllLines(FILE).stream().skip(before).toList();
  }

  /** Each line from its verb on. */
  static List<String> eventsBy(Work work) throws Exception {
    return linesBy(work).stream().map(line -> line.split(" ", 5)[4]).toList();
  }
}
