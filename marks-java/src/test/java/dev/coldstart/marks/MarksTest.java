package dev.coldstart.marks;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class MarksTest {
  @Test
  void theSharedVectorsGiveTheirTables() throws IOException {
    int played = 0;
    for (String vector : Files.readString(Path.of("../marks/tests/vectors.txt")).split("\n\n")) {
      String[] parts = vector.split("\n--\n");
      if (parts.length == 2) {
        assertEquals(expand(parts[1]), play(parts[0]).toString());
        played++;
      }
    }
    assertEquals(5, played);
  }

  /** The only test of the static state, which is the JVM's. */
  @Test
  void pastTheCapNoNameIsMade() {
    Span twice = Marks.span("closed twice");
    twice.close();
    Row first = Marks.timeline().rows().get(1);
    twice.close();
    assertSame(first, Marks.timeline().rows().get(1));

    AtomicInteger made = new AtomicInteger();
    for (int i = 0; i < 1_000_000; i++) {
      Marks.mark(() -> "mark " + made.incrementAndGet());
    }
    assertSame(Span.DROPPED, Marks.span(() -> "span " + made.incrementAndGet()));
    Marks.ready(null);
    assertEquals(255, made.get());
    assertEquals(1 + 256 + 1, Marks.timeline().rows().size());
    assertEquals(1_000_002 - 256, Marks.timeline().dropped());
    assertTrue(Marks.logModules().contains("java.base"));
  }

  private static String expand(String table) {
    List<String> lines = new ArrayList<>();
    for (String line : table.split("\n")) {
      String[] parts = line.split("\\*");
      int times = parts.length == 2 ? Integer.parseInt(parts[0]) : 1;
      lines.addAll(Collections.nCopies(times, parts[parts.length - 1]));
    }
    return String.join("\n", lines);
  }

  private static Timeline play(String script) {
    Recorder recorder = new Recorder();
    Deque<Span> open = new ArrayDeque<>();
    for (String line : script.split("\n")) {
      if (line.startsWith("#")) {
        continue;
      }
      String[] words = (line + (line.matches("\\d+ \\w+") ? " " : "")).split(" ", 3);
      long at = Long.parseLong(words[0]);
      String name = words[2].replace("<ESC>", "\033").replace("<LF>", "\n");
      Row instant = new Row(name, at, Row.INSTANT);
      switch (words[1]) {
        case "start":
          fill(recorder, Recorder.FIRST, new Row("runtime starting", at, Row.INSTANT));
          break;
        case "ready":
          fill(recorder, recorder.claimReady() ? Recorder.READY : recorder.claim(), instant);
          break;
        case "begin":
          open.push(new Span(null, recorder.claim(), name, at));
          break;
        case "end":
          Span span = open.pop();
          fill(recorder, span.slot, new Row(span.name, at, at - span.began));
          break;
        default:
          for (int i = words[1].equals("flood") ? 1_000_000 : 1; i > 0; i--) {
            fill(recorder, recorder.claim(), instant);
          }
      }
    }
    return recorder.timeline();
  }

  private static void fill(Recorder recorder, int slot, Row row) {
    if (slot != Recorder.DROPPED) {
      recorder.fill(slot, row);
    }
  }
}
